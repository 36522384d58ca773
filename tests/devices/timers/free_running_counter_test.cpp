#include "devices/timers/free_running_counter.hpp"

#include <catch2/catch.hpp>

#include "tests/support/device_bench.hpp"

namespace pmusim::test {
namespace {

constexpr Clock slow_clock(32768);
constexpr Picoseconds idle_time = 8'000'000;
constexpr u32 count_offset = 0x10;

struct CounterBench {
    explicit CounterBench(u64 hz, const StaleReadSettings& stale_reads = {})
        : counter(sc_core::sc_gen_unique_name("counter"),
                  {.hz = hz, .count_offset = count_offset, .stale_reads = stale_reads}) {}

    u32 read_at(Picoseconds time) {
        run_until(time);
        return bus.read(count_offset);
    }

    FreeRunningCounter counter;
    Master bus{counter.socket()};
};

StaleReadSettings stale(u32 per_million, u64 seed = 1) {
    return {.enabled = true, .probability = {per_million}, .idle_time = idle_time, .seed = seed};
}

Picoseconds edge(u64 tick) {
    return slow_clock.time_of(tick);
}

}  // namespace

TEST_CASE("A free-running counter steps on its edges and wraps and ignores writes") {
    const Clock clock(24'000'000);
    CounterBench bench(clock.hz(), {.probability = {Probability::certain}});
    CHECK(bench.read_at(clock.time_of(1000) - 1) == 999);
    bench.bus.write(count_offset, 0);
    CHECK(bench.read_at(clock.time_of(1000)) == 1000);
    CHECK(bench.read_at(clock.time_of(bit(32) + 5)) == 5);
    CHECK(bench.counter.stale_reads() == 0);
}

TEST_CASE("A stale copy lasts until the next edge") {
    CounterBench bench(slow_clock.hz(), stale(Probability::certain));
    CHECK(bench.read_at(edge(101) - 1000) == 0);
    CHECK(bench.read_at(edge(101) - 1) == 0);
    CHECK(bench.read_at(edge(101)) == 101);
    CHECK(bench.counter.stale_reads() == 2);
}

TEST_CASE("The copy is from the last edge that found the domain awake") {
    CounterBench bench(slow_clock.hz(), stale(Probability::certain));
    CHECK(bench.read_at(edge(10) - idle_time) == 0);
    CHECK(bench.read_at(edge(20) - idle_time - 1) == 10);
    CHECK(bench.read_at(edge(30)) == 10);
}

TEST_CASE("The domain sleeps exactly its idle time after the last read") {
    StaleReadSettings settings = stale(Probability::certain);
    settings.idle_time = edge(5) + 1000;
    CounterBench bench(slow_clock.hz(), settings);
    CHECK(bench.read_at(settings.idle_time - 1) == 5);
    CHECK(bench.read_at(edge(10)) == 10);
    CHECK(bench.read_at(edge(16) - 1) == 15);
    CHECK(bench.read_at(edge(40)) == 21);
}

TEST_CASE("Waking reads are stale with the set probability and follow the seed") {
    CounterBench bench(slow_clock.hz(), stale(700'000));
    CounterBench twin(slow_clock.hz(), stale(700'000));
    CounterBench other(slow_clock.hz(), stale(700'000, 2));
    u32 previous = 0;
    unsigned differences = 0;
    for (u64 tick = 100; tick <= 200'000; tick += 100) {
        const u32 value = bench.read_at(edge(tick));
        REQUIRE((value == tick || value == previous));
        REQUIRE(twin.read_at(edge(tick)) == value);
        differences += other.read_at(edge(tick)) != value ? 1 : 0;
        previous = value;
    }
    CHECK(bench.counter.stale_reads() > 1330);
    CHECK(bench.counter.stale_reads() < 1470);
    CHECK(differences > 0);
}

TEST_CASE("Waking again before the edge does not cure a stale copy") {
    CounterBench bench(slow_clock.hz(), stale(500'000));
    for (u64 tick = 100; tick <= 10'000; tick += 100) {
        const u32 value = bench.read_at(edge(tick));
        REQUIRE(bench.read_at(edge(tick) + 2 * idle_time) == value);
    }
    CHECK(bench.counter.stale_reads() > 0);
}

}  // namespace pmusim::test
