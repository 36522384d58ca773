#include "cores/timing/pipeline_parts.hpp"

#include "cores/timing/in_order_pipeline.hpp"
#include "cores/timing/out_of_order_pipeline.hpp"

namespace pmusim {
namespace {

/// Takes the buffer that is free first, until `until`.
void occupy_first(std::vector<Cycle>& free_times, Cycle until) {
    free_times.front() = until;
    const auto place = std::upper_bound(free_times.begin() + 1, free_times.end(), until);
    std::rotate(free_times.begin(), free_times.begin() + 1, place);
}

}  // namespace

std::unique_ptr<Pipeline> make_pipeline(const CoreTiming& timing, const SharedMemoryTiming& shared) {
    if (timing.pipeline == PipelineKind::in_order) {
        return std::make_unique<InOrderPipeline>(timing, shared);
    }
    return std::make_unique<OutOfOrderPipeline>(timing, shared);
}

Cycle Scoreboard::ready(const SlotSet& slots) const {
    Cycle latest = 0;
    (slots & awaited_).for_each([&](Slot slot) { latest = std::max(latest, results_[slot].ready); });
    return latest;
}

Cycle Scoreboard::misses_ready(const SlotSet& slots) const {
    Cycle latest = 0;
    (slots & awaited_).for_each([&](Slot slot) {
        latest = std::max(latest, results_[slot].missed ? results_[slot].ready : 0);
    });
    return latest;
}

void Scoreboard::expect_results(const Instruction& instruction, Cycle results, Cycle address, bool missed) {
    instruction.destinations.for_each([&](Slot destination) {
        const bool is_address = instruction.memory.written_back.has(destination);
        results_[destination] = is_address ? Result{address, false} : Result{results, missed};
    });
    awaited_ |= instruction.destinations;
}

void Scoreboard::clear() {
    pipe_free_ = {};
    awaited_ = {};
}

void Scoreboard::save(SnapshotWriter& writer) const {
    writer.put_times(pipe_free_);
    awaited_.for_each([&](Slot awaited) {
        if (writer.is_to_come(results_[awaited].ready)) {
            writer.put(awaited);
            writer.put_time(results_[awaited].ready);
            writer.put(results_[awaited].missed ? 1 : 0);
        }
    });
}

void Scoreboard::restore(SnapshotReader& reader) {
    reader.take_times(pipe_free_);
    awaited_ = {};
    while (!reader.is_at_end()) {
        const auto awaited = static_cast<Slot>(reader.take());
        awaited_.add(awaited);
        results_[awaited].ready = reader.take();
        results_[awaited].missed = reader.take() != 0;
    }
}

LoadStoreUnit::LoadStoreUnit(const CoreTiming& timing, const SharedMemoryTiming& shared)
    : timing_(timing),
      shared_(shared),
      fill_buffer_free_(timing.fill_buffers),
      store_buffer_free_(timing.store_buffers) {}

LoadStoreUnit::Delays LoadStoreUnit::access(const MemoryUse& memory, const Outcome& outcome, Cycle start,
                                            EventTally& tally) {
    if (memory.kind == MemoryUse::Kind::none || outcome.skipped) {
        return {};
    }
    const AccessOutcome& data = outcome.data;
    Delays delays{.translation = translation_cycles(data)};
    const Cycle translated = start + delays.translation;
    if (memory.kind == MemoryUse::Kind::load && data.l1_refills > 0) {
        const Cycle buffered = std::max(translated, fill_buffer_free_.front());
        delays.buffer = buffered - translated;
        delays.fill = fill_lines(data, translated) - buffered;
    } else if (data.l1_refills > 0 || data.l1_writebacks > 0) {
        // A store is done once it has a buffer, in which it waits for its line or for the next level.
        const Cycle buffered = std::max(translated, store_buffer_free_.front());
        const Cycle written =
            buffered + shared_.l2_latency + (data.l2_refills > 0 ? shared_.dram_latency : 0);
        occupy_first(store_buffer_free_, data.l1_refills > 0 ? fill_lines(data, buffered) : written);
        delays.buffer = buffered - translated;
    }

    const u32 beats = beats_of(memory, timing_);
    const u32 replayed = replays(memory, translated) ? beats : 0;
    tally[Event::l1d_replays] += replayed;
    const std::array penalties = {0U, timing_.unaligned_penalty, timing_.split_penalty};
    delays.beats = std::max(beats, 1U) - 1 + replayed + penalties[static_cast<std::size_t>(data.alignment)];
    return delays;
}

Cycle LoadStoreUnit::fill_lines(const AccessOutcome& access, Cycle start) {
    Cycle last = start;
    for (u32 line = 0; line < access.l1_refills; ++line) {
        const u32 latency = shared_.l2_latency + (line < access.l2_refills ? shared_.dram_latency : 0);
        const Cycle filled = std::max(start, fill_buffer_free_.front()) + latency;
        occupy_first(fill_buffer_free_, filled);
        last = std::max(last, filled);
    }
    return last;
}

bool LoadStoreUnit::replays(const MemoryUse& memory, Cycle start) {
    const ReplayHypotheses& hypotheses = timing_.hypotheses;
    if (memory.kind == MemoryUse::Kind::load) {
        return start < replay_until_;
    }
    if (hypotheses.load_replay_cycles > 0) {
        replay_until_ = start + hypotheses.load_replay_cycles + 1;
    }
    return hypotheses.stores_visit_twice;
}

u32 LoadStoreUnit::translation_cycles(const AccessOutcome& access) const {
    return access.tlb_refills * timing_.main_tlb_latency + access.walks * timing_.walk_latency +
           access.walk_misses * shared_.dram_latency;
}

u32 LoadStoreUnit::fill_cycles(const AccessOutcome& access) const {
    return access.l1_refills * shared_.l2_latency + access.l2_refills * shared_.dram_latency;
}

u32 LoadStoreUnit::most_cycles(const Instruction& instruction) const {
    if (instruction.memory.kind == MemoryUse::Kind::none) {
        return 0;
    }
    const AccessOutcome worst = worst_outcome(instruction, timing_).data;
    const u32 beats_with_replay = 2 * beats_of(instruction.memory, timing_);
    return translation_cycles(worst) + fill_cycles(worst) + beats_with_replay +
           std::max(timing_.unaligned_penalty, timing_.split_penalty);
}

void LoadStoreUnit::clear() {
    std::ranges::fill(fill_buffer_free_, 0);
    std::ranges::fill(store_buffer_free_, 0);
    replay_until_ = 0;
}

void LoadStoreUnit::save(SnapshotWriter& writer) const {
    writer.put_times(fill_buffer_free_);
    writer.put_times(store_buffer_free_);
    writer.put_time(replay_until_);
}

void LoadStoreUnit::restore(SnapshotReader& reader) {
    reader.take_times(fill_buffer_free_);
    reader.take_times(store_buffer_free_);
    replay_until_ = reader.take();
}

}  // namespace pmusim
