#include "kernel/perf/ring_buffer.hpp"
#include "kernel/perf/sample_rate_limit.hpp"
#include "tests/kernel/perf/perf_bench.hpp"

namespace pmusim::test {
namespace {

using Times = std::vector<Nanoseconds>;
using ThrottleRule = PerfSettings::ThrottleRule;

/// A limit of 3000 samples a second allows three a tick.
KernelSettings throttling_by(ThrottleRule rule) {
    return kernel_with({.max_sample_rate = 3000, .throttle_rule = rule});
}

/// Linux's defaults: at 100,000 samples a second, a quarter of a CPU is 2500 ns for each.
KernelSettings limiting_cpu_time() {
    return kernel_with({.max_sample_rate = 100'000, .cpu_time_max_percent = 25});
}

struct RingReader final : JournalSubscriber {
    RingReader() { journal.subscribe(*this); }
    void receive(Picoseconds, const Record& record) override { records.push_back(record); }

    Journal journal;
    std::vector<Record> records;
};

/// Writes a sample of 50 bytes whose PC is the time, and returns whether it fitted.
bool write_sample(RingBuffer& ring, Picoseconds now) {
    return ring.write(now, record::Sample{.pc = now}, 50);
}

}  // namespace

TEST_CASE("a fixed period gives a sample at each multiple, with the task and the interrupted PC") {
    PerfBench bench;
    PerfEvent& event = bench.open_enabled(raw_event(instructions_code, 1000));
    bench.cpu.execute(7000);
    REQUIRE(bench.output.sample_times() == Times{2000, 4000, 6000});
    const record::Sample& sample = bench.output.samples.back();
    CHECK(sample.period == 1000);
    CHECK(sample.pc == FakeCpu::user_pc);
    CHECK(sample.stamp.tid == main_task.tid);
    CHECK(bench.read(event).raw_count == 3500);
}

TEST_CASE("what is left of a period survives a context switch") {
    constexpr TaskId other{200, 200};
    PerfBench bench;
    bench.open_enabled(raw_event(cycles_code, 1000));
    bench.cpu.execute(700);
    bench.switch_tasks(main_task, other);
    bench.cpu.execute(5000);
    bench.switch_tasks(other, main_task);
    bench.cpu.execute(1500);
    CHECK(bench.output.sample_times() == Times{6000, 7000});
}

TEST_CASE("PERF_EVENT_IOC_PERIOD begins the new period at once") {
    PerfBench bench;
    PerfEvent& event = bench.open_enabled(raw_event(cycles_code, 1000));
    bench.cpu.execute(1700);
    bench.perf.set_period(bench.cpu, event, 500);
    bench.cpu.execute(1200);
    CHECK(bench.output.sample_times() == Times{1000, 2200, 2700});
    CHECK(bench.read(event).raw_count == 2900);
}

TEST_CASE("frequency mode starts from a period of 1 and settles at the event rate over the frequency") {
    PerfBench bench(kernel_with(
        {.max_sample_rate = 100'000, .overflow_estimate = PerfSettings::OverflowEstimate::elapsed_period}));
    EventAttributes attributes = raw_event(cycles_code);
    attributes.frequency = 2000;
    bench.open_enabled(attributes);
    bench.run_ticks(120);

    const std::vector<record::Sample>& samples = bench.output.samples;
    REQUIRE(samples.size() > 3);
    // The second period is loaded before the first estimate is made. The right one is 10^9 / 2000.
    CHECK(samples[0].period == 1);
    CHECK(samples[1].period == 1);
    CHECK(samples.back().period == 500'000);
    CHECK(samples.back().stamp.time - samples[samples.size() - 2].stamp.time == 500'000);
}

TEST_CASE("an event that reaches the limit of a tick is throttled until the next tick") {
    PerfBench bench(throttling_by(ThrottleRule::at_limit));
    PerfEvent& event = bench.open_enabled(raw_event(cycles_code, 1000));
    bench.run_ticks(1);
    bench.cpu.execute(1500);
    CHECK(bench.output.sample_times() == Times{1000, 2000, 3000, millisecond + 1000});

    const std::vector<record::Throttle>& throttles = bench.output.throttles;
    REQUIRE(throttles.size() == 2);
    CHECK(throttles[0].throttled);
    CHECK(throttles[0].stamp.time == 3000);
    CHECK_FALSE(throttles[1].throttled);
    CHECK(throttles[1].stamp.time == millisecond);

    // The counter stands still meanwhile, but the time counts as running, so scaling does not make up for it.
    const PerfReading reading = bench.read(event);
    CHECK(reading.raw_count == 3000 + 1500);
    CHECK(reading.time_running == reading.time_enabled);
}

TEST_CASE("a kernel that throttles above the limit lets one more sample through") {
    PerfBench bench(throttling_by(ThrottleRule::over_limit));
    bench.open_enabled(raw_event(cycles_code, 1000));
    bench.run_ticks(1);
    CHECK(bench.output.sample_times() == Times{1000, 2000, 3000, 4000});
}

TEST_CASE("an event that stays below the limit in every tick is never throttled") {
    PerfBench bench(throttling_by(ThrottleRule::at_limit));
    bench.open_enabled(raw_event(cycles_code, millisecond / 2));
    bench.run_ticks(5);
    CHECK(bench.output.samples.size() == 10);
    CHECK(bench.output.throttles.empty());
}

TEST_CASE("the sample-rate limit falls when the average interrupt takes more than its share") {
    SampleRateLimit limit(limiting_cpu_time(), 2);
    // The average is over 128 interrupts, and each CPU has its own.
    CHECK_FALSE(limit.interrupt_took(0, 128 * 2500));
    CHECK(limit.per_tick() == 100);
    const auto lowered = limit.interrupt_took(1, 128 * 4000);
    REQUIRE(lowered);
    CHECK(lowered->average == 4000);
    CHECK(lowered->allowed == 2500);
    // With a margin of 25% an interrupt may take 5000 ns, and 50 of those fit in a quarter of a tick.
    CHECK(lowered->rate == 50'000);
    CHECK(limit.per_tick() == 50);
}

TEST_CASE("the sample-rate limit keeps one sample a tick, and never rises again") {
    SampleRateLimit limit(limiting_cpu_time(), 1);
    REQUIRE(limit.interrupt_took(0, 128 * millisecond));
    for (int interrupt = 0; interrupt < 2000; ++interrupt) {
        limit.interrupt_took(0, 1);
    }
    CHECK(limit.rate() == 1000);
}

TEST_CASE("a full ring drops records, and a LOST record precedes the next one that fits") {
    RingReader reader;
    RingBuffer ring(200, 1000, reader.journal);
    // The second sample fills half the ring and wakes the reader, which has emptied it at 2 + 1000.
    std::vector<bool> fitted;
    for (const Picoseconds now : {1, 2, 3, 4, 5, 1001, 1002}) {
        fitted.push_back(write_sample(ring, now));
    }
    CHECK(fitted == std::vector{true, true, true, true, false, false, true});
    CHECK(ring.dropped_records() == 2);

    ring.drain();
    REQUIRE(reader.records.size() == 6);
    CHECK(std::get<record::Sample>(reader.records[3]).pc == 4);
    CHECK(std::get<record::Lost>(reader.records[4]).records == 2);
    CHECK(std::get<record::Sample>(reader.records[5]).pc == 1002);
}

}  // namespace pmusim::test
