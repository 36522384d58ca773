// The rules tested here are those of perf_event_open(2). The CPU retires an instruction every 2 ns.

#include "tests/kernel/perf/perf_bench.hpp"

namespace pmusim::test {
namespace {

constexpr TaskId other_process{200, 200};
constexpr TaskId second_thread{main_task.pid, 101};

EventAttributes instructions() {
    return raw_event(instructions_code);
}

EventAttributes instructions_with(bool EventAttributes::* flag) {
    EventAttributes attributes = instructions();
    attributes.*flag = true;
    return attributes;
}

/// Checks an event that counts instructions, and whose times are known.
void check_reading(const PerfReading& reading, Nanoseconds enabled, Nanoseconds running) {
    CHECK(reading.time_enabled == enabled);
    CHECK(reading.time_running == running);
    CHECK(reading.raw_count == running / 2);
}

/// Three events take turns on two counters, so each runs for two thirds of the time.
void check_fair_rotation(PerfBench& bench, const std::function<void()>& run_for_six_milliseconds) {
    for (int index = 0; index < 3; ++index) {
        bench.open_enabled(instructions());
    }
    run_for_six_milliseconds();
    for (PerfEvent& event : bench.events) {
        const PerfReading reading = bench.read(event);
        check_reading(reading, 6 * millisecond, 4 * millisecond);
        CHECK(reading.scaled_count() == 3'000'000);
        CHECK(reading.true_count == 3'000'000);
    }
}

}  // namespace

TEST_CASE("perf refuses a frequency above the limit, and a generic event that the PMU lacks") {
    PerfBench bench;
    EventAttributes attributes = instructions();
    attributes.frequency = 100'000;
    CHECK(bench.try_open(attributes) == 0);
    attributes.frequency = 100'001;
    CHECK(bench.try_open(attributes) == EINVAL);
    CHECK(bench.try_open({.type = EventAttributes::Type::cache}) == ENOENT);
}

TEST_CASE("perf refuses a group member that is pinned, has another target, or does not fit") {
    PerfBench bench;
    PerfEvent& leader = bench.open_enabled(instructions());
    CHECK(bench.try_open(instructions_with(&EventAttributes::pinned), &leader) == EINVAL);
    CHECK(bench.try_open(instructions(), &leader, {.tid = other_process.tid}) == EINVAL);
    CHECK(bench.try_open(instructions(), &leader, {.tid = main_task.tid, .cpu = 0}) == EINVAL);

    PerfEvent& member = bench.open_enabled(instructions(), &leader);
    CHECK(bench.try_open(raw_event(cycles_code), &member) == EINVAL);
    // Both event counters are taken now, but the cycle counter is free.
    CHECK(bench.try_open(instructions(), &leader) == EINVAL);
    CHECK(bench.try_open(raw_event(cycles_code), &leader) == 0);
}

TEST_CASE("an event counts only while it is enabled, and a reset leaves its times alone") {
    PerfBench bench;
    PerfEvent& event = bench.open(instructions());
    bench.cpu.execute(100);
    bench.enable(event);
    bench.cpu.execute(2000);
    bench.disable(event);
    bench.cpu.execute(400);
    check_reading(bench.read(event), 2000, 2000);

    bench.enable(event);
    bench.cpu.execute(600);
    bench.perf.reset(bench.cpu, std::array{&event});
    bench.cpu.execute(80);
    CHECK(bench.read(event).raw_count == 40);
    CHECK(bench.read(event).time_enabled == 2680);
}

TEST_CASE("a task's event stands still while another task runs, and a CPU's event does not") {
    PerfBench bench;
    PerfEvent& of_task = bench.open_enabled(instructions());
    PerfEvent& of_cpu = bench.open_enabled(instructions(), nullptr, on_whole_cpu);
    bench.cpu.execute(1000);
    bench.switch_tasks(main_task, other_process);
    bench.cpu.execute(5000);
    bench.switch_tasks(other_process, main_task);
    bench.cpu.execute(200);
    check_reading(bench.read(of_task), 1200, 1200);
    check_reading(bench.read(of_cpu), 6200, 6200);
}

TEST_CASE("enable_on_exec starts an event at the exec") {
    PerfBench bench;
    PerfEvent& event = bench.open(instructions_with(&EventAttributes::enable_on_exec));
    bench.cpu.execute(1000);
    bench.perf.executed(bench.cpu, main_task, "program");
    bench.cpu.execute(600);
    check_reading(bench.read(event), 600, 600);
}

TEST_CASE("a group member counts only while its leader is enabled") {
    PerfBench bench;
    PerfEvent& leader = bench.open(instructions());
    PerfEvent& member = bench.open_enabled(instructions(), &leader);
    bench.cpu.execute(100);
    bench.enable(leader);
    bench.cpu.execute(2000);
    bench.disable(leader);
    bench.cpu.execute(400);
    check_reading(bench.read(leader), 2000, 2000);
    check_reading(bench.read(member), 2000, 2000);
}

TEST_CASE("a group goes on the PMU whole or not at all") {
    PerfBench bench;
    PerfEvent& pinned = bench.open_enabled(instructions_with(&EventAttributes::pinned));
    PerfEvent& leader = bench.open(instructions());
    PerfEvent& member = bench.open_enabled(instructions(), &leader);
    bench.enable(leader);
    bench.run_ticks(3);
    check_reading(bench.read(leader), 3 * millisecond, 0);
    check_reading(bench.read(member), 3 * millisecond, 0);

    // The next rotation finds both counters free.
    bench.perf.close(bench.cpu, pinned);
    bench.run_ticks(3);
    check_reading(bench.read(leader), 6 * millisecond, 2 * millisecond);
    check_reading(bench.read(member), 6 * millisecond, 2 * millisecond);
}

TEST_CASE("a pinned event takes a counter from flexible ones, and keeps it") {
    PerfBench bench;
    PerfEvent& first = bench.open_enabled(instructions());
    PerfEvent& second = bench.open_enabled(instructions());
    PerfEvent& pinned = bench.open_enabled(instructions_with(&EventAttributes::pinned));
    bench.run_ticks(4);
    check_reading(bench.read(pinned), 4 * millisecond, 4 * millisecond);
    check_reading(bench.read(first), 4 * millisecond, 2 * millisecond);
    check_reading(bench.read(second), 4 * millisecond, 2 * millisecond);
}

TEST_CASE("a pinned event that finds no counter is in error until it is enabled again") {
    PerfBench bench;
    const EventAttributes pinned = instructions_with(&EventAttributes::pinned);
    PerfEvent& first = bench.open_enabled(pinned);
    bench.open_enabled(pinned);
    PerfEvent& third = bench.open_enabled(pinned);
    bench.disable(first);
    bench.run_ticks(2);
    CHECK(has_failed(third));
    check_reading(bench.read(third), 0, 0);

    bench.enable(third);
    bench.run_ticks(1);
    CHECK_FALSE(has_failed(third));
    check_reading(bench.read(third), millisecond, millisecond);
}

TEST_CASE("an exclusive event shares the PMU with no other") {
    PerfBench bench;
    PerfEvent& exclusive = bench.open_enabled(instructions_with(&EventAttributes::exclusive));
    PerfEvent& other = bench.open_enabled(instructions());
    bench.run_ticks(4);
    check_reading(bench.read(exclusive), 4 * millisecond, 2 * millisecond);
    check_reading(bench.read(other), 4 * millisecond, 2 * millisecond);
}

TEST_CASE("rotation on the tick shares the counters fairly, and scaling recovers a steady count") {
    PerfBench bench;
    check_fair_rotation(bench, [&] { bench.run_ticks(6); });
}

TEST_CASE("rotation on a timer needs no tick") {
    PerfBench bench(kernel_with({.rotation_clock = PerfSettings::RotationClock::timer}));
    check_fair_rotation(bench, [&] { bench.cpu.execute(6 * millisecond); });
}

TEST_CASE("an inherited event includes the child's count, also after the child has exited") {
    PerfBench bench;
    PerfEvent& inherited = bench.open_enabled(instructions_with(&EventAttributes::inherit));
    PerfEvent& own = bench.open_enabled(instructions());
    bench.cpu.execute(1000);
    bench.perf.forked(bench.cpu, main_task, other_process);
    bench.switch_tasks(main_task, other_process);
    bench.cpu.execute(400);
    check_reading(bench.read(inherited), 1400, 1400);

    bench.perf.exited(bench.cpu, other_process, main_task);
    bench.perf.switched_in(bench.cpu, main_task);
    bench.cpu.execute(60);
    CHECK(inherited.copies.empty());
    check_reading(bench.read(inherited), 1460, 1460);
    check_reading(bench.read(own), 1060, 1060);
}

TEST_CASE("inherit_thread follows threads but not processes, and disabling reaches the copies") {
    PerfBench bench;
    EventAttributes attributes = instructions_with(&EventAttributes::inherit);
    attributes.inherit_thread = true;
    PerfEvent& event = bench.open_enabled(attributes);
    bench.perf.forked(bench.cpu, main_task, other_process);
    bench.perf.forked(bench.cpu, main_task, second_thread);
    bench.switch_tasks(main_task, other_process);
    bench.cpu.execute(5000);
    bench.switch_tasks(other_process, second_thread);
    bench.cpu.execute(400);
    bench.disable(event);
    bench.cpu.execute(60);
    check_reading(bench.read(event), 400, 400);
}

}  // namespace pmusim::test
