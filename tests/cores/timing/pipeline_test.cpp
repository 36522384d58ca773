// Do instructions take the cycles that the core's figures imply?

#include <catch2/catch.hpp>

#include "tests/cores/timing/measure.hpp"

namespace pmusim::test {
namespace {

double cycles_per_trip(std::string_view body, const CoreTiming& timing = typical_timing()) {
    return MeasuredLoop(body, timing).per_trip(Event::cycles);
}

u32 latency_of(Work work) {
    return typical_timing().of(work).latency;
}

TEST_CASE("independent instructions run as many at a time as the core is wide") {
    CoreTiming timing = typical_timing();
    timing.width = GENERATE(1, 2, 3);
    // With the loop's own two, there are 24.
    MeasuredLoop loop(repeated(11, "mov r2, #1; mov r3, #2"), timing);
    CHECK(loop.per_trip(Event::instructions) == 24);
    CHECK(loop.per_trip(Event::cycles) == 24.0 / timing.width);
    CHECK(loop.per_trip(Event::dual_issue_cycles) == (timing.width == 1 ? 0 : 24 / timing.width));
    CHECK(loop.per_trip(Event::empty_cycles) == 0);
}

TEST_CASE("a chain of dependent instructions takes the sum of their latencies") {
    CHECK(cycles_per_trip(repeated(10, "add r2, r2, #1")) == 10);
    CHECK(cycles_per_trip(repeated(10, "add r2, r3, r2, lsl r4")) == 10 * latency_of(Work::shifted_alu));
    CHECK(cycles_per_trip(repeated(10, "mul r2, r2, r3")) == 10 * latency_of(Work::multiply));
    CHECK(cycles_per_trip(repeated(10, "vadd.f64 d0, d0, d1")) == 10 * latency_of(Work::float_add));
}

TEST_CASE("two chains overlap") {
    CHECK(cycles_per_trip(repeated(10, "mul r2, r2, r4; mul r3, r3, r4")) == 10 * latency_of(Work::multiply));
}

TEST_CASE("a pipe takes instructions no faster than their occupancy allows") {
    CHECK(cycles_per_trip(repeated(10, "mul r2, r3, r4")) ==
          10 * typical_timing().of(Work::multiply).occupancy);
    CHECK(cycles_per_trip(repeated(10, "ldr r2, [r1]")) == 10 * typical_timing().of(Work::load).occupancy);
}

TEST_CASE("a dependence carries across blocks") {
    const std::string chain = repeated(5, "mul r2, r2, r3; b 1f; nop; 1:");
    CHECK(cycles_per_trip(chain) == 5 * latency_of(Work::multiply));
}

TEST_CASE("a dependence through the flags is waited for") {
    CHECK(cycles_per_trip(repeated(5, "mul r2, r3, r3; cmp r2, #1; adc r3, r4, #0")) ==
          5 * (latency_of(Work::multiply) + 2));
}

TEST_CASE("a loaded value comes after the load-to-use latency") {
    CoreTiming timing = typical_timing();
    const u32 latency = GENERATE(2, 4, 7);
    timing.work[static_cast<std::size_t>(Work::load)].latency = latency;
    MeasuredLoop chase(repeated(4, "ldr r1, [r1]"), timing);
    chase.link_ring(8, 4);
    CHECK(chase.per_trip(Event::cycles) == 4 * latency);
}

TEST_CASE("a written-back address does not wait for the loaded value") {
    CHECK(cycles_per_trip(repeated(5, "ldr r2, [r1], #4; ldr r3, [r1], #-4")) == 10);
}

TEST_CASE("the window limits how much work hides behind a slow instruction") {
    const std::string body = "vdiv.f64 d0, d1, d2;" + repeated(37, "mov r2, #1");
    CoreTiming timing = typical_timing();
    timing.window = 64;
    CHECK(cycles_per_trip(body, timing) == timing.of(Work::double_divide).occupancy);
    timing.window = 4;
    CHECK(cycles_per_trip(body, timing) >= latency_of(Work::double_divide) + (40 - timing.window) / 2.0);
}

TEST_CASE("transfers cost their beats and their misalignment") {
    const CoreTiming timing = typical_timing();
    CHECK(cycles_per_trip(repeated(4, "stm r1, {r2-r9}")) == 4 * 32.0 / timing.beat_bytes);
    CHECK(cycles_per_trip(repeated(4, "ldr r2, [r1, #1]")) == 4 * (1 + timing.unaligned_penalty));
    MeasuredLoop split("ldr r2, [r1, #6]");
    CHECK(split.per_trip(Event::cycles) == 1 + timing.split_penalty);
    CHECK(split.per_trip(Event::unaligned_loads) == 1);
    CHECK(split.per_trip(Event::l1d_unaligned_splits) == 1);
}

TEST_CASE("a load whose condition fails is an instruction but no load") {
    MeasuredLoop loop("cmp r0, #0; ldreq r2, [r1]; strne r2, [r1]");
    CHECK(loop.per_trip(Event::instructions) == 5);
    CHECK(loop.per_trip(Event::loads) == 0);
    CHECK(loop.per_trip(Event::stores) == 1);
}

}  // namespace
}  // namespace pmusim::test
