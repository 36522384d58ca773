#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

inline constexpr u32 register_bytes = 4;
inline constexpr u32 whole_register = ~u32{0};

/// One access, as a register's handler sees it.
struct RegisterAccess {
    unsigned initiator = 0;  // tells the copies of a banked register apart
    unsigned index = 0;      // within an array of registers
    u32 value = 0;           // what is written; zero outside `mask`
    u32 mask = 0;            // the bits that are written

    constexpr u32 merged_into(u32 old) const { return (old & ~mask) | value; }
};

/// A 32-bit register, or an array of them. A read comes from `read`, else from `storage`, else it gives
/// `reset`. A write goes to `storage` and then to `write`; a register with neither is read-only.
struct Register {
    std::string_view name;
    u32 offset = 0;
    unsigned count = 1;
    u32 reset = 0;
    u32 writable = whole_register;
    u32* storage = nullptr;  // `count` words
    /// A read changes the device, so a debugger must keep away.
    bool reading_acts = false;
    std::function<u32(const RegisterAccess&)> read;
    std::function<void(const RegisterAccess&)> write;
};

/// A device's registers. An offset that holds none is reserved: it reads as zero and ignores writes.
class RegisterTable {
public:
    struct Hooks {
        /// The place to bring state that depends on time up to date.
        std::function<void()> before_access;
        /// A write that this refuses is ignored.
        std::function<bool(u32 offset)> accepts_write;
        /// The place to derive the device's outputs.
        std::function<void()> after_write;
    };

    /// Gives each register's storage its reset value. `size` is that of the device's window, in bytes.
    RegisterTable(u32 size, std::vector<Register> registers, Hooks hooks = {});

    u32 size() const { return static_cast<u32>(row_of_word_.size()) * register_bytes; }
    const std::vector<Register>& registers() const { return registers_; }
    /// Offsets are whole words, below size().
    u32 read(u32 offset, unsigned initiator) const;
    /// Whether read() leaves the device exactly as it was.
    bool can_peek(u32 offset) const;
    void write(u32 offset, u32 value, u32 mask, unsigned initiator);

private:
    static constexpr u8 reserved = 0xff;

    const Register* find(u32 offset) const;

    std::vector<Register> registers_;
    std::vector<u8> row_of_word_;
    Hooks hooks_;
};

}  // namespace pmusim
