// Which branches are predicted, and what does a wrong prediction cost?

#include <catch2/catch.hpp>

#include "tests/cores/timing/measure.hpp"

namespace pmusim::test {
namespace {

/// This code leaves the next number of a linear congruential sequence in r2.
const std::string next_random = "movw r3, #0x660d; movt r3, #0x19; mul r2, r2, r3; add r2, #0x3f;";

TEST_CASE("a pattern is learnt if it fits in the history") {
    // Each trip has two conditional branches, so a period of four needs six bits.
    const std::string every_fourth = "tst r0, #3; beq 1f; nop; 1:";
    CoreTiming timing = typical_timing();
    timing.predictor.history_bits = 6;
    CHECK(MeasuredLoop(every_fourth, timing).per_trip(Event::mispredicts) == 0);
    timing.predictor.history_bits = 2;
    CHECK(MeasuredLoop(every_fourth, timing).per_trip(Event::mispredicts) == 0.25);
}

TEST_CASE("a random branch is mispredicted half the time") {
    const EventCounts events = MeasuredLoop(next_random + "cmp r2, #0; bmi 1f; nop; 1:").run(4000);
    CHECK(events[Event::conditional_branches] == 8000);
    CHECK(events[Event::mispredicts] == Approx(2000).epsilon(0.1));
    CHECK(events[Event::conditional_mispredicts] == events[Event::mispredicts]);
    CHECK(events[Event::wrong_path_instructions] ==
          events[Event::mispredicts] * typical_timing().wrong_path_instructions);
}

TEST_CASE("each wrong prediction costs the penalty") {
    const auto run_with = [](u32 penalty) {
        CoreTiming timing = typical_timing();
        timing.mispredict_penalty = penalty;
        return MeasuredLoop(next_random + "cmp r2, #0; bmi 1f; nop; 1:", timing).run(1000);
    };
    const EventCounts cheap = run_with(8);
    const EventCounts dear = run_with(13);
    CHECK(dear[Event::cycles] - cheap[Event::cycles] == 5 * cheap[Event::mispredicts]);
}

TEST_CASE("an indirect branch is predicted to go where it last went") {
    const auto jump_by = [](std::string_view offset) {
        return MeasuredLoop(fmt::format("adr r2, 1f; {}; add r2, r2, r3, lsl #2; bx r2; 1: nop", offset));
    };
    CHECK(jump_by("mov r3, #1").per_trip(Event::mispredicts) == 0);
    CHECK(jump_by("and r3, r0, #1").per_trip(Event::indirect_mispredicts) == 1);
}

TEST_CASE("more taken branches than the target cache holds are mispredicted") {
    CoreTiming timing = typical_timing();
    const std::string jumps = repeated(31, "b 1f; 1:");
    CHECK(MeasuredLoop(jumps, timing).per_trip(Event::mispredicts) == 0);
    timing.predictor.target_entries = 4;
    CHECK(MeasuredLoop(jumps, timing).per_trip(Event::mispredicts) == 32);
}

TEST_CASE("returns are predicted from any caller as deep as the return stack") {
    CoreTiming timing = typical_timing();
    const u32 capacity = timing.predictor.return_stack = GENERATE(4, 8);
    const u32 depth = GENERATE(1, 4, 8, 11);
    const std::string nest = "nest:" + repeated(depth - 1, "push {lr}; bl 1f; pop {pc}; 1:") + "bx lr";
    MeasuredLoop loop("bl nest; bl nest", timing, nest);
    CHECK(loop.per_trip(Event::returns) == 2 * depth);
    CHECK(loop.per_trip(Event::return_mispredicts) == 2 * (depth - std::min(depth, capacity)));
}

}  // namespace
}  // namespace pmusim::test
