#pragma once

#include <vector>

#include "cores/instruction/registers.hpp"

namespace pmusim {

/// The calls that one thread is inside, followed from its branches, so that its code needs neither frame
/// pointers nor unwind tables.
///
/// A call is over once the stack pointer is back where it was, however that came about: by a return, a
/// longjmp or an exception. The calls' stack pointers fall strictly, so the guest's stack bounds their
/// number.
class CallStack {
public:
    /// The registers by which an instruction set makes calls.
    struct Convention {
        Slot stack_pointer = 0;
        Slot link = 0;
    };

    explicit CallStack(Convention convention) : convention_(convention) {}

    u64 stack_pointer(const Registers& registers) const { return registers.slots[convention_.stack_pointer]; }

    // Each comes with the registers as they are after the branch and any delay slot.
    void called(const Registers& registers, u64 return_address);
    void returned(const Registers& registers);
    void jumped_to_register(const Registers& registers);

    /// A signal handler begins, on a stack that has no address below `lowest_address`.
    void enter_handler(const Registers& interrupted, const Registers& handler, u64 lowest_address);
    void clear();

    /// Appends the addresses to which the calls will return, innermost first, until `chain` has `most`.
    void append_callers(const Registers& registers, std::size_t most, std::vector<u64>& chain) const;

private:
    struct Frame {
        u64 return_address = 0;
        /// At the call. It is `never` for interrupted code, whose handler may be on another stack.
        u64 stack_pointer = 0;
    };

    struct Handler {
        /// The index of the interrupted code's frame.
        std::size_t frame = 0;
        u64 lowest_address = 0;
        u64 highest_address = 0;

        bool holds(u64 address) const { return address >= lowest_address && address <= highest_address; }
    };

    /// How many frames are left when those made below `limit` are over.
    std::size_t depth_at(u64 stack_pointer, u64 limit) const;
    void cut_to(std::size_t depth);

    Convention convention_;
    std::vector<Frame> frames_;
    std::vector<Handler> handlers_;
};

}  // namespace pmusim
