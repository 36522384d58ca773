// The period is 1000 events throughout, so every 1000 events are worth one sample.

#include "tests/sim/analysis/unit/journal_script.hpp"

namespace pmusim::test {
namespace {

struct FixedPeriod : JournalScript {
    FixedPeriod() : JournalScript({.period = 1000}, 1000) {}
};

}  // namespace

TEST_CASE_METHOD(FixedPeriod, "a flawless run lacks only its unfinished period") {
    run_periods(3);
    run_in(State::away, 7000);
    run(250);
    check_books(finish(), {{Loss::unfinished_period, 0.25}});
}

TEST_CASE_METHOD(FixedPeriod, "events off the counter are booked to the state that the event was in") {
    run_periods(1);
    run_in(State::waiting, 500);
    run_in(State::throttled, 4000);
    run_in(State::waiting, 2000);
    run_in(State::paused, 300);
    run_in(State::unsupported, 7000);
    run_periods(1);
    const Ledger ledger = finish();
    check_books(ledger,
                {{Loss::multiplexed, 2.5}, {Loss::throttled, 4}, {Loss::pmu_paused, 0.3}, {Loss::no_pmu, 7}});
    CHECK(ledger.waits == 2);
    CHECK(ledger.paused_events == 300);
    CHECK(ledger.events_without_pmu == 7000);
    // The longer wait is the worst, and it ended after 1000 + 500 + 4000 + 2000 ns.
    CHECK(ledger[Loss::multiplexed].incidents.worst.events == 2000);
    CHECK(ledger[Loss::multiplexed].incidents.worst.when == 7'500'000);
}

TEST_CASE_METHOD(FixedPeriod, "a late interrupt costs samples only if it is a whole period late") {
    run(1300);
    interrupt(300);
    run(700);
    interrupt();
    run(3400);
    interrupt(2400);
    check_books(finish(), {{Loss::interrupt_late, 2.4}});
}

TEST_CASE_METHOD(FixedPeriod, "an overflow that waits longer than interrupts are ever masked raised none") {
    run_periods(1);
    run(5000);
    check_books(finish(), {{Loss::interrupt_lost, 5}});
}

TEST_CASE_METHOD(FixedPeriod, "a reload just after an overflow loses that sample") {
    run(1010);
    read();
    load(10, Outcome::restart);
    run(990);
    interrupt();
    check_books(finish(), {{Loss::overflow_lost, 1}});
}

TEST_CASE_METHOD(FixedPeriod, "a context switch just after an overflow loses that sample") {
    run(1010);
    read();
    enter(State::away);
    run(5000);
    load(10, Outcome::restart);
    enter(State::counting);
    run(990);
    interrupt();
    check_books(finish(), {{Loss::lost_at_switch, 1}});
}

TEST_CASE_METHOD(FixedPeriod, "a reading that is a whole wrap too low is booked as a miscount") {
    constexpr i64 wrap = bit(32);
    run(1010);
    read(-wrap);
    run(2990);
    const Ledger ledger = finish();
    check_books(ledger, {{Loss::miscounted, 4}});
    CHECK(ledger.miscounted_events == wrap);
    CHECK(ledger.misreadings.worst.true_growth == 1010);
}

TEST_CASE_METHOD(FixedPeriod, "a missing sample is the ring's fault only if the journal says so") {
    run_periods(1);
    withhold_sample();
    write(record::SampleDropped{id});
    run_periods(1);
    withhold_sample();
    check_books(finish(), {{Loss::ring_full, 1}, {Loss::unexplained, 1}});
}

}  // namespace pmusim::test
