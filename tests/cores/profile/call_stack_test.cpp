#include "cores/profile/call_stack.hpp"

#include <catch2/catch.hpp>

namespace pmusim {
namespace {

constexpr CallStack::Convention convention{.stack_pointer = 13, .link = 14};
constexpr unsigned many = 1000;
using Chain = std::vector<u64>;

Registers at(u64 pc, u64 stack_pointer) {
    Registers registers;
    registers.location.pc = pc;
    registers.slots[convention.stack_pointer] = stack_pointer;
    return registers;
}

Chain callers(const CallStack& stack, u64 stack_pointer) {
    Chain chain;
    stack.append_callers(at(0, stack_pointer), many, chain);
    return chain;
}

}  // namespace

TEST_CASE("calls from stubs that keep no stack add no frames") {
    CallStack stack(convention);
    stack.called(at(0x200, 0x8000), 0x104);
    for (unsigned call = 0; call < many; ++call) {
        stack.called(at(0x300, 0x8000), 0x20c);
    }
    CHECK(callers(stack, 0x7000) == Chain{0x104});
}

TEST_CASE("signals in a loop that calls nothing do not pile up") {
    CallStack stack(convention);
    stack.called(at(0x200, 0x8000), 0x104);
    for (unsigned signal = 0; signal < many; ++signal) {
        stack.enter_handler(at(0x210, 0x7ff0), at(0x300, 0x7000), 0);
        CHECK(callers(stack, 0x6ff0) == Chain{0x210, 0x104});
        stack.returned(at(0x400, 0x7000));
    }
    // The interrupted function may go on to take more stack than the handler had.
    CHECK(callers(stack, 0x6000) == Chain{0x104});
}

TEST_CASE("a call of the next instruction is no call and ends none") {
    CallStack stack(convention);
    stack.called(at(0x200, 0x8000), 0x104);
    stack.called(at(0x208, 0x8000), 0x208);
    CHECK(callers(stack, 0x8000) == Chain{0x104});
}

TEST_CASE("a jump through a register is a return only if it leads back") {
    CallStack stack(convention);
    stack.called(at(0x200, 0x8000), 0x104);
    stack.jumped_to_register(at(0x300, 0x8000));
    CHECK(callers(stack, 0x8000) == Chain{0x104});
    stack.jumped_to_register(at(0x104, 0x8000));
    CHECK(callers(stack, 0x8000).empty());
}

}  // namespace pmusim
