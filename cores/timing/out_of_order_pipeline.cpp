#include "cores/timing/out_of_order_pipeline.hpp"

#include <algorithm>

namespace pmusim {
namespace {

/// Takes the buffer that is free first, until `until`.
void occupy_first(std::vector<u64>& free_times, u64 until) {
    free_times.front() = until;
    const auto place = std::upper_bound(free_times.begin() + 1, free_times.end(), until);
    std::rotate(free_times.begin(), free_times.begin() + 1, place);
}

bool serialises(const Instruction& instruction) {
    return instruction.work == Work::barrier || instruction.work == Work::system;
}

}  // namespace

void OutOfOrderPipeline::Stage::wait_until(Cycle time) {
    if (time > cycle) {
        *this = {time, 0};
    }
}

OutOfOrderPipeline::Cycle OutOfOrderPipeline::Stage::pass(u32 width) {
    if (used >= width) {
        wait_until(cycle + 1);
    }
    ++used;
    return cycle;
}

OutOfOrderPipeline::OutOfOrderPipeline(const CoreTiming& timing, const SharedMemoryTiming& shared)
    : timing_(timing),
      shared_(shared),
      fill_buffer_free_(timing.fill_buffers),
      store_buffer_free_(timing.store_buffers),
      window_(timing.window) {}

void OutOfOrderPipeline::advance(const Instruction& instruction, const Outcome& outcome, EventTally& tally) {
    const WorkTiming& work = timing_.of(instruction.work);
    Cycle& pipe_free = pipe_free_[static_cast<std::size_t>(work.pipe)];
    const Cycle dispatched = dispatch(instruction, outcome);
    const Cycle start = std::max({dispatched, sources_ready(instruction), pipe_free});

    Cycle done = start + work.latency;
    Cycle busy = work.occupancy;
    Delays delays;
    if (instruction.memory.kind != MemoryUse::Kind::none && !outcome.skipped) {
        done += access_memory(instruction.memory, outcome.data, start, delays);
        busy += extra_beats(instruction.memory, outcome.data) + delays.translation;
    }
    if (work.pipe != Pipe::any) {
        pipe_free = start + busy;
    }
    instruction.destinations.for_each([&](Slot destination) {
        ready_[destination] = instruction.memory.written_back.has(destination) ? start + 1 : done;
    });
    awaited_ |= instruction.destinations;

    if (outcome.mispredicted) {
        dispatch_.wait_until(done + timing_.mispredict_penalty);
    } else if (serialises(instruction)) {
        dispatch_.wait_until(done);
    } else if (outcome.taken) {
        dispatch_.wait_until(dispatched + 1);
    }
    complete(instruction, outcome, done, delays, tally);
}

OutOfOrderPipeline::Cycle OutOfOrderPipeline::dispatch(const Instruction& instruction,
                                                       const Outcome& outcome) {
    dispatch_.wait_until(dispatch_.cycle + translation_cycles(outcome.fetch) + fill_cycles(outcome.fetch));
    dispatch_.wait_until(window_[oldest_]);
    if (serialises(instruction)) {
        dispatch_.wait_until(std::max(completion_.cycle, store_buffer_free_.back()));
    }
    return dispatch_.pass(timing_.width);
}

OutOfOrderPipeline::Cycle OutOfOrderPipeline::sources_ready(const Instruction& instruction) const {
    SlotSet needed = instruction.sources;
    if (!instruction.condition.empty()) {
        // With renaming, an instruction that fails its condition must copy the old values.
        needed |= instruction.condition | instruction.destinations;
    }
    Cycle ready = 0;
    (needed & awaited_).for_each([&](Slot source) { ready = std::max(ready, ready_[source]); });
    return ready;
}

OutOfOrderPipeline::Cycle OutOfOrderPipeline::access_memory(const MemoryUse& memory,
                                                            const AccessOutcome& access, Cycle start,
                                                            Delays& delays) {
    delays.translation = translation_cycles(access);
    const Cycle translated = start + delays.translation;
    if (access.l1_refills > 0 && memory.kind == MemoryUse::Kind::load) {
        delays.memory = fill_lines(access, translated) - translated;
    } else if (access.l1_refills > 0) {
        // A store is done once it has a buffer to wait in for its line.
        const Cycle buffered = std::max(translated, store_buffer_free_.front());
        occupy_first(store_buffer_free_, fill_lines(access, buffered));
        delays.memory = buffered - translated;
    }
    return delays.translation + delays.memory + extra_beats(memory, access);
}

OutOfOrderPipeline::Cycle OutOfOrderPipeline::fill_lines(const AccessOutcome& access, Cycle start) {
    Cycle last = start;
    for (u32 line = 0; line < access.l1_refills; ++line) {
        const u32 latency = shared_.l2_latency + (line < access.l2_refills ? shared_.dram_latency : 0);
        const Cycle filled = std::max(start, fill_buffer_free_.front()) + latency;
        occupy_first(fill_buffer_free_, filled);
        last = std::max(last, filled);
    }
    return last;
}

void OutOfOrderPipeline::complete(const Instruction& instruction, const Outcome& outcome, Cycle done,
                                  Delays delays, EventTally& tally) {
    const Cycle previous = completion_.cycle;
    completion_.wait_until(done);
    window_[oldest_] = completion_.pass(timing_.width);
    oldest_ = oldest_ + 1 == window_.size() ? 0 : oldest_ + 1;

    const Cycle elapsed = completion_.cycle - previous;
    tally[Event::cycles] += elapsed;
    if (elapsed == 0) {
        tally[Event::dual_issue_cycles] += completion_.used == 2 ? 1 : 0;
        return;
    }
    // A delay counts as a stall only as far as other work did not hide it.
    Cycle empty = elapsed - 1;
    tally[Event::empty_cycles] += empty;
    const auto blame = [&](Event cause, Cycle delay) {
        const Cycle stalled = std::min(empty, delay);
        tally[cause] += stalled;
        empty -= stalled;
    };
    const bool is_load = instruction.memory.kind == MemoryUse::Kind::load;
    blame(is_load ? Event::load_stall_cycles : Event::store_stall_cycles, delays.memory);
    blame(Event::dtlb_stall_cycles, delays.translation);
    blame(Event::fetch_stall_cycles, fill_cycles(outcome.fetch));
    blame(Event::itlb_stall_cycles, translation_cycles(outcome.fetch));
}

u32 OutOfOrderPipeline::translation_cycles(const AccessOutcome& access) const {
    return access.tlb_refills * timing_.main_tlb_latency + access.walks * timing_.walk_latency +
           access.walk_misses * shared_.dram_latency;
}

u32 OutOfOrderPipeline::fill_cycles(const AccessOutcome& access) const {
    return access.l1_refills * shared_.l2_latency + access.l2_refills * shared_.dram_latency;
}

u32 OutOfOrderPipeline::extra_beats(const MemoryUse& memory, const AccessOutcome& access) const {
    const std::array penalties = {0U, timing_.unaligned_penalty, timing_.split_penalty};
    return std::max(beats_of(memory, timing_), 1U) - 1 +
           penalties[static_cast<std::size_t>(access.alignment)];
}

void OutOfOrderPipeline::drain() {
    dispatch_ = completion_ = {};
    pipe_free_ = {};
    std::ranges::fill(fill_buffer_free_, 0);
    std::ranges::fill(store_buffer_free_, 0);
    std::ranges::fill(window_, 0);
    awaited_ = {};
}

// Nothing starts before the dispatch cycle, so all earlier times are as good as that one. Completion may be
// behind it, after a mispredicted branch, and then is the origin instead.
void OutOfOrderPipeline::save(Snapshot& snapshot) const {
    const Cycle origin = std::min(dispatch_.cycle, completion_.cycle);
    const auto put = [&](u64 value) { snapshot.push_back(static_cast<char32_t>(value)); };
    const auto put_time = [&](Cycle time) { put(time > dispatch_.cycle ? time - origin : 0); };
    snapshot.clear();
    for (const Stage& stage : {dispatch_, completion_}) {
        put(stage.cycle - origin);
        put(stage.used);
    }
    std::ranges::for_each(pipe_free_, put_time);
    std::ranges::for_each(fill_buffer_free_, put_time);
    std::ranges::for_each(store_buffer_free_, put_time);
    std::for_each(window_.begin() + oldest_, window_.end(), put_time);
    std::for_each(window_.begin(), window_.begin() + oldest_, put_time);
    awaited_.for_each([&](Slot awaited) {
        if (ready_[awaited] > dispatch_.cycle) {
            put(awaited);
            put_time(ready_[awaited]);
        }
    });
}

void OutOfOrderPipeline::restore(const Snapshot& snapshot) {
    auto position = snapshot.begin();
    const auto take = [&]() -> u32 { return *position++; };
    for (Stage* stage : {&dispatch_, &completion_}) {
        stage->cycle = take();
        stage->used = take();
    }
    std::ranges::generate(pipe_free_, take);
    std::ranges::generate(fill_buffer_free_, take);
    std::ranges::generate(store_buffer_free_, take);
    std::ranges::generate(window_, take);
    oldest_ = 0;
    awaited_ = {};
    while (position != snapshot.end()) {
        const auto awaited = static_cast<Slot>(take());
        awaited_.add(awaited);
        ready_[awaited] = take();
    }
}

u32 OutOfOrderPipeline::backlog() const {
    const Cycle latest = std::max({completion_.cycle, dispatch_.cycle, std::ranges::max(pipe_free_),
                                   fill_buffer_free_.back(), store_buffer_free_.back()});
    return latest - completion_.cycle;
}

u32 OutOfOrderPipeline::most_cycles(const Instruction& instruction) const {
    constexpr u32 full_stages = 2;
    const WorkTiming& work = timing_.of(instruction.work);
    const Outcome worst = worst_outcome(instruction, timing_);
    const u32 access = translation_cycles(worst.data) + fill_cycles(worst.data) +
                       extra_beats(instruction.memory, worst.data) + timing_.unaligned_penalty;
    return full_stages + std::max(work.latency, work.occupancy) + access +
           (worst.mispredicted ? timing_.mispredict_penalty : 0);
}

}  // namespace pmusim
