// The frequency is 1000 Hz throughout, so each millisecond is worth one sample and the right period is 10^6
// events. Linux moves the period an eighth of the way to each estimate.

#include "tests/sim/analysis/unit/journal_script.hpp"

namespace pmusim::test {
namespace {

constexpr EventAttributes at_1000_hz{.frequency = 1000};
constexpr u64 right_period = 1'000'000;
constexpr Nanoseconds millisecond = 1'000'000;

/// Start-up is over once three periods in a row have been right.
struct SettledFrequency : JournalScript {
    SettledFrequency() : JournalScript(at_1000_hz, right_period) { run_periods(3); }

    /// Ends the period under way, which is still the right one, and then runs one of the new length.
    Ledger finish_after_new_period() {
        run(right_period);
        interrupt();
        run_periods(1);
        return finish();
    }
};

}  // namespace

TEST_CASE("a first period that is three times too long costs two samples at start-up") {
    JournalScript script(at_1000_hz, 3 * right_period);
    script.run_periods(1);
    check_books(script.finish(), {{Loss::start_up, 2}});
}

TEST_CASE("an event that happens once in 4 ms cannot give four samples") {
    JournalScript script(at_1000_hz, 1);
    script.run(4 * millisecond, 1);
    script.interrupt();
    check_books(script.finish(), {{Loss::too_few_events, 3}});
}

TEST_CASE_METHOD(SettledFrequency, "idle time and a fast kernel clock each promise samples that never come") {
    sleep(5 * millisecond);
    run_periods(1);
    check_books(finish(2 * millisecond), {{Loss::cpu_idle, 5}, {Loss::clock_error, 2}});
}

TEST_CASE_METHOD(SettledFrequency, "a period that a stale clock inflated is blamed on the clock") {
    observe_rate(false);
    run_periods(1);
    // The clock shows a fifth of the true time, so the period becomes 1 + (5 - 1) / 8 of the right one.
    change_period(false, right_period, millisecond / 5, 1'500'000);
    const Ledger ledger = finish_after_new_period();
    check_books(ledger, {{Loss::period_too_long, 0.5}}, {{Bias::stale_clock, 0.5}});
    const Estimate& worst = ledger[Bias::stale_clock].estimates.worst;
    CHECK(worst.interval == millisecond / 5);
    CHECK(worst.true_interval == millisecond * picoseconds_per_nanosecond);
    CHECK(worst.right_period == Approx(right_period));
}

TEST_CASE_METHOD(SettledFrequency, "a period that a dropped tick inflated is blamed on the ticks") {
    observe_rate(true);
    run_periods(10);
    drop_tick();
    run_periods(10);
    // Two ticks' events are taken for one's, so the period becomes 1 + (2 - 1) / 8 of the right one.
    change_period(true, 20 * right_period, 10 * millisecond, 1'125'000);
    check_books(finish_after_new_period(), {{Loss::period_too_long, 0.125}},
                {{Bias::irregular_ticks, 0.125}});
}

TEST_CASE_METHOD(SettledFrequency, "multiplexing loses samples, and wins some back by a shorter period") {
    observe_rate(true);
    run_in(State::waiting, 5 * millisecond);
    run_periods(5);
    // The rate looks half as high, so the period becomes 1 + (0.5 - 1) / 8 of the right one.
    change_period(true, 5 * right_period, 10 * millisecond, 937'500);
    const Ledger ledger = finish_after_new_period();
    check_books(ledger, {{Loss::multiplexed, 5}, {Loss::period_too_long, -0.0625}},
                {{Bias::multiplexing, -0.0625}});
    CHECK(ledger.gained() == Approx(0.0625));
}

}  // namespace pmusim::test
