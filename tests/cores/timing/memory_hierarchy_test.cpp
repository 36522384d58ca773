// Do misses come where the caches' and TLBs' geometry says, and cost what their latencies say?

#include <deque>

#include <catch2/catch.hpp>

#include "tests/cores/timing/measure.hpp"

namespace pmusim::test {
namespace {

constexpr u64 line = 32;

/// With round-robin replacement, a ring that is one too long for a set misses every time.
CoreTiming predictable_timing() {
    CoreTiming timing = typical_timing();
    timing.l1d.lines.replacement = timing.l1i.lines.replacement = Replacement::round_robin;
    return timing;
}

/// Returns the events of one lap of a pointer chase.
EventCounts chase(u64 count, u64 stride, const CoreTiming& timing = predictable_timing()) {
    MeasuredLoop loop("ldr r1, [r1]", timing);
    loop.link_ring(count, stride);
    loop.run(std::max<u64>(count, 100));
    return loop.run(count);
}

TEST_CASE("the L1 data cache holds its size and no more") {
    const CoreTiming timing = predictable_timing();
    const u64 lines = timing.l1d.lines.entries;
    const u32 hit = timing.of(Work::load).latency;
    const u32 l2_latency = typical_shared_memory().l2_latency;

    const EventCounts fits = chase(lines, line);
    CHECK(fits[Event::l1d_load_refills] == 0);
    CHECK(fits[Event::cycles] == lines * hit);

    const EventCounts spills = chase(2 * lines, line);
    CHECK(spills[Event::l1d_load_refills] == 2 * lines);
    CHECK(spills[Event::l2_accesses] == 2 * lines);
    CHECK(spills[Event::l2_refills] == 0);
    CHECK(spills[Event::cycles] == 2 * lines * (hit + l2_latency));
    CHECK(spills[Event::load_stall_cycles] == 2 * lines * l2_latency);
}

TEST_CASE("a set holds as many lines as the cache has ways") {
    CoreTiming timing = predictable_timing();
    const u32 ways = timing.l1d.lines.ways = GENERATE(1, 4, 8);
    const u64 way_size = timing.l1d.lines.entries / ways * line;
    CHECK(chase(ways, way_size, timing)[Event::l1d_load_refills] == 0);
    CHECK(chase(ways + 1, way_size, timing)[Event::l1d_load_refills] == ways + 1);
}

TEST_CASE("random replacement keeps part of a ring that is too long") {
    const CoreTiming timing = typical_timing();
    const u64 count = timing.l1d.lines.entries * 5 / 4;
    // Five lines take turns in four ways: after a miss, the next is 1 to 4 accesses away, so 2 in 5 miss.
    CHECK(chase(count, line, timing)[Event::l1d_load_refills] == Approx(count * 2 / 5).epsilon(0.1));
}

/// This is a plain model of an LRU cache and its merging buffer, with no shortcut for hits.
class PlainCache {
public:
    explicit PlainCache(const CoreTiming& timing)
        : timing_(timing), sets_(timing.l1d.lines.entries / timing.l1d.lines.ways) {}

    void access(u64 address, bool is_store) {
        const u64 tag = address / timing_.l1d.line_bytes;
        std::deque<Line>& set = sets_[tag % sets_.size()];
        const auto found = std::ranges::find(set, tag, &Line::tag);
        const bool hit = found != set.end();
        const bool goes_past = is_store && (timing_.write_policy == WritePolicy::write_through ||
                                            (timing_.write_policy == WritePolicy::no_allocate && !hit));
        if (goes_past) {
            merge(tag);
        }
        Line used{tag, is_store && !goes_past};
        if (hit) {
            used.dirty |= found->dirty;
            set.erase(found);
        } else if (goes_past) {
            return;
        } else {
            ++events[is_store ? Event::l1d_store_refills : Event::l1d_load_refills];
        }
        set.push_front(used);
        if (set.size() > timing_.l1d.lines.ways) {
            events[Event::l1d_writebacks] += set.back().dirty ? 1 : 0;
            set.pop_back();
        }
    }

    EventCounts events;

private:
    struct Line {
        u64 tag;
        bool dirty;
    };

    void merge(u64 tag) {
        if (std::ranges::count(merging_, tag) == 0) {
            ++events[Event::l1d_write_throughs];
            merging_.push_front(tag);
            merging_.resize(std::min<std::size_t>(merging_.size(), timing_.merge_lines));
        }
    }

    CoreTiming timing_;
    std::vector<std::deque<Line>> sets_;
    std::deque<u64> merging_;
};

TEST_CASE("an LRU cache with each write policy misses as a plain model of it does") {
    CoreTiming timing = typical_timing();
    timing.l1d = {{8, 4, Replacement::least_recently_used}, 64};
    timing.merge_lines = 3;
    timing.write_policy =
        GENERATE(WritePolicy::write_back, WritePolicy::no_allocate, WritePolicy::write_through);
    const ArmProgram program(R"(
        function scatter
        1: mla r3, r3, r2, r2; lsr r4, r3, #22; tst r3, #0x200000
        ldrbeq r5, [r1, r4]; strbne r5, [r1, r4]; subs r0, #1; bne 1b; bx lr
        )");
    constexpr u32 accesses = 20'000;
    constexpr u32 multiplier = 1'664'525;
    BareCore core(arm32_instruction_set(), EngineKind::blocks, timing);
    program.load(core);
    const EventCounts events = program.call(core, "scatter", {accesses, ArmProgram::data, multiplier, 0});

    PlainCache plain(timing);
    u32 random = 0;
    for (u32 access = 0; access < accesses; ++access) {
        random = random * multiplier + multiplier;
        plain.access(ArmProgram::data + (random >> 22), test_bit(random, 21));
    }
    CHECK(events[Event::l1d_load_refills] > accesses / 10);
    for (const Event event : {Event::l1d_load_refills, Event::l1d_store_refills, Event::l1d_writebacks,
                              Event::l1d_write_throughs}) {
        CHECK(events[event] == plain.events[event]);
    }
}

TEST_CASE("without a main TLB every refill is a walk") {
    CoreTiming timing = predictable_timing();
    timing.main_tlb.entries = 0;
    const u64 pages = timing.dtlb.entries + 1;
    CHECK(chase(pages, page_size + line, timing)[Event::dtlb_walks] == pages);
}

TEST_CASE("entries that map pairs of pages double a TLB's reach") {
    CoreTiming timing = predictable_timing();
    timing.dtlb = {2, 2};
    timing.main_tlb = {9, 9};  // One entry is for the code.
    timing.pages_per_entry = 2;
    CHECK(chase(16, page_size + line, timing)[Event::dtlb_walks] == 0);
    CHECK(chase(20, page_size + line, timing)[Event::dtlb_walks] == 10);
}

TEST_CASE("a miss brings in a whole line") {
    CoreTiming timing = predictable_timing();
    timing.l1d.line_bytes = GENERATE(32, 64);
    CHECK(MeasuredLoop("ldr r2, [r1], #4", timing).run(1024)[Event::l1d_load_refills] ==
          4096 / timing.l1d.line_bytes);
}

TEST_CASE("the L2 holds its size and a miss in it costs the DRAM's latency") {
    const SharedMemoryTiming shared = typical_shared_memory();
    CoreTiming timing = predictable_timing();
    timing.dtlb = {4096, 1};
    const u64 lines = shared.l2.lines.entries;
    CHECK(chase(lines / 2, line, timing)[Event::l2_refills] == 0);

    const u64 count = 2 * lines;
    const EventCounts spills = chase(count, line, timing);
    CHECK(spills[Event::l2_refills] > count * 3 / 4);
    CHECK(spills[Event::cycles] == count * (timing.of(Work::load).latency + shared.l2_latency) +
                                       spills[Event::l2_refills] * shared.dram_latency);
}

TEST_CASE("independent misses overlap as far as the fill buffers allow") {
    const SharedMemoryTiming shared = typical_shared_memory();
    CoreTiming timing = predictable_timing();
    timing.fill_buffers = GENERATE(1, 2, 4);
    const double miss = shared.l2_latency + shared.dram_latency;
    CHECK(MeasuredLoop("ldr r2, [r1], #32", timing).per_trip(Event::cycles) ==
          Approx(miss / timing.fill_buffers).epsilon(0.05));
}

TEST_CASE("only dirty lines are written back") {
    const u64 count = 2 * predictable_timing().l1d.lines.entries;
    const EventCounts stored = MeasuredLoop("str r2, [r1], #32", predictable_timing()).run(count);
    CHECK(stored[Event::l1d_store_refills] == count);
    CHECK(stored[Event::l1d_writebacks] == count);
    CHECK(stored[Event::store_stall_cycles] > stored[Event::cycles] / 2);
    CHECK(MeasuredLoop("ldr r2, [r1], #32", predictable_timing()).run(count)[Event::l1d_writebacks] == 0);
}

TEST_CASE("each level of TLB reaches as many pages as it has entries") {
    // The extra line spreads the ring over the cache's sets.
    constexpr u64 stride = page_size + line;
    CoreTiming timing = predictable_timing();
    timing.dtlb = {8, 8};
    timing.main_tlb = {32, 2};
    const u32 hit = timing.of(Work::load).latency;
    CHECK(chase(8, stride, timing)[Event::dtlb_refills] == 0);

    const EventCounts refilled = chase(9, stride, timing);
    CHECK(refilled[Event::dtlb_refills] == 9);
    CHECK(refilled[Event::dtlb_walks] == 0);
    CHECK(refilled[Event::cycles] == 9 * (hit + timing.main_tlb_latency));
    CHECK(refilled[Event::dtlb_stall_cycles] == 9 * timing.main_tlb_latency);

    const EventCounts walked = chase(64, stride, timing);
    CHECK(walked[Event::dtlb_walks] == 64);
    CHECK(walked[Event::cycles] == 64 * (hit + timing.main_tlb_latency + timing.walk_latency));
}

TEST_CASE("code that outgrows the instruction cache is fetched again on every trip") {
    CoreTiming timing = predictable_timing();
    timing.l1i.lines.entries = 16;
    const auto loop_of = [&](unsigned lines) { return MeasuredLoop(repeated(8 * lines - 2, "nop"), timing); };
    CHECK(loop_of(16).per_trip(Event::l1i_refills, 50) == 0);
    CHECK(loop_of(32).per_trip(Event::l1i_refills, 50) == 32);
    CHECK(loop_of(32).per_trip(Event::fetch_stall_cycles, 50) ==
          Approx(32 * typical_shared_memory().l2_latency).epsilon(0.1));
}

TEST_CASE("code on more pages than the instruction TLB holds refills it") {
    CoreTiming timing = predictable_timing();
    timing.itlb = {4, 4};
    const auto refills_on = [&](unsigned pages) {
        return MeasuredLoop(repeated(pages - 1, "b 1f; .skip 4096; 1:"), timing)
            .per_trip(Event::itlb_refills);
    };
    CHECK(refills_on(4) == 0);
    CHECK(refills_on(5) == 5);
}

}  // namespace
}  // namespace pmusim::test
