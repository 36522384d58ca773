#include <catch2/catch.hpp>

#include "tests/process/guest.hpp"
#include "tests/process/scripted_kernel.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;
using Log = ScriptedKernel::Log;

constexpr u64 exit_call = 1;
constexpr u64 mq_open_call = 274;
constexpr u64 brk_call = 45;
constexpr u64 poll_call = 168;

TEST_CASE("each step of a task's life is charged and announced in order") {
    const Scratch scratch;
    const std::string program = build_bare_guest(scratch);
    ScriptedKernel kernel(program);
    CHECK(kernel.finish() == Log{"switched_in", "executed bare", "mapped_code 0x10000 " + program,
                                 "mapped_code 0xb6fff000 //anon", "exec"});
    CHECK(kernel.take({TrapKind::page_fault, Access::execute, kernel.registers().location.pc}) ==
          Log{"page_faulted", "page_fault"});
    CHECK(kernel.take({TrapKind::emulated_unaligned}) == Log{"emulate_unaligned"});

    CHECK(kernel.call(poll_call, {0, 0, 25}) == Log{"system_call", "pick_next_task", "idle_balance",
                                                    "context_switch", "switched_out", "idle", "idle_exit",
                                                    "wake_up", "context_switch", "switched_in"});
    CHECK(kernel.clock() == 25'000'000);

    CHECK_FALSE(kernel.model->exit_status());
    CHECK(kernel.call(exit_call, {0x105}) == Log{"system_call", "exit", "exited"});
    CHECK(kernel.model->exit_status() == 5);
    CHECK_FALSE(kernel.model->return_to_user(kernel));
}

TEST_CASE("what the model lacks is reported by name and address") {
    const Scratch scratch;
    ScriptedKernel kernel(build_bare_guest(scratch));
    kernel.finish();
    Location& location = kernel.registers().location;
    const std::string entry = fmt::format("{:#x} (_start+0x0)", location.pc);
    kernel.take({TrapKind::page_fault, Access::execute, location.pc});
    CHECK_THROWS_WITH(kernel.take({TrapKind::missing_instruction}), Contains(entry + " `mov r0, sp`"));
    location.pc += sizeof(u32);
    kernel.call(mq_open_call, {});
    CHECK_THAT(kernel.notice, Contains("mq_open (number 274) at " + entry));
    CHECK(static_cast<i32>(kernel.registers().slots[0]) == -ENOSYS);
}

TEST_CASE("a task that fills the RAM is killed") {
    const Scratch scratch;
    constexpr u64 frame_count = 32;
    ScriptedKernel kernel(build_bare_guest(scratch), frame_count);
    kernel.finish();
    kernel.call(brk_call, {0});
    const u64 heap = kernel.registers().slots[0];
    kernel.call(brk_call, {heap + frame_count * page_size});
    u64 pages = 0;
    while (!kernel.model->exit_status()) {
        kernel.take({TrapKind::page_fault, Access::write, heap + pages++ * page_size});
    }
    CHECK(pages > frame_count - 8);
    CHECK(kernel.model->exit_status() == 137);
    CHECK_THAT(kernel.notice, Contains("SIGKILL (out of memory"));
}

}  // namespace
}  // namespace pmusim::test
