#include "cores/timing/load_store_unit.hpp"

#include <algorithm>

namespace pmusim {
namespace {

using Source = MemoryChannels::Source;

/// Occupies the buffer that is free first until `until`, and keeps `free_times` sorted.
void occupy_first(std::vector<Cycle>& free_times, Cycle until) {
    free_times.front() = until;
    const auto place = std::upper_bound(free_times.begin() + 1, free_times.end(), until);
    std::rotate(free_times.begin(), free_times.begin() + 1, place);
}

u32 integer_registers_in(SlotSet slots) {
    u32 registers = 0;
    slots.for_each([&](Slot member) { registers |= member < slot::integer_count ? bit(member) : 0; });
    return registers;
}

}  // namespace

LoadStoreUnit::LoadStoreUnit(const CoreTiming& timing, const SharedMemoryTiming& shared)
    : timing_(timing),
      walk_refill_latency_(timing.walks_through_l1 ? shared.l2_latency : 0),
      channels_(shared),
      fill_buffer_free_(timing.fill_buffers),
      store_buffer_free_(timing.store_buffers) {}

LoadStoreUnit::Delays LoadStoreUnit::access(const Instruction& instruction, const Outcome& outcome,
                                            Cycle start, SmallEventCounts& counts) {
    const MemoryUse& memory = instruction.memory;
    Delays delays;
    if (!outcome.data.is_plain_hit()) {
        delays.translation = translation_cycles(outcome.data);
        time_misses(memory, outcome.data, start + delays.translation, delays);
    }
    if (memory.kind != MemoryUse::Kind::none && !outcome.skipped) {
        const Cycle translated = start + delays.translation;
        if (memory.kind == MemoryUse::Kind::load && loads_integers(instruction)) {
            share_line(instruction, translated, delays);
        }
        const u32 beats = beats_of(memory, timing_);
        const u32 replayed = replays(memory, translated) ? beats : 0;
        counts[Event::l1d_replays] += replayed;
        const std::array penalties = {0U, timing_.unaligned_penalty, timing_.split_penalty};
        delays.beats =
            std::max(beats, 1U) - 1 + replayed + penalties[static_cast<std::size_t>(outcome.data.alignment)];
    }
    if (latest_miss_.address_registers != 0) {
        const SlotSet overwritten = instruction.destinations.without(memory.written_back);
        if ((integer_registers_in(overwritten) & latest_miss_.address_registers) != 0) {
            latest_miss_ = {};
        }
    }
    return delays;
}

void LoadStoreUnit::time_misses(const MemoryUse& memory, const AccessOutcome& access, Cycle start,
                                Delays& delays) {
    const Cycle prefetched =
        access.awaited_prefetch > 0 ? prefetch_arrivals_[access.awaited_prefetch - 1] : 0;
    // A line that is pushed out to DRAM must find room in the queue before another can take its place.
    const Cycle has_room = channels_.queue_writes(start, access.l2_writebacks);
    Cycle buffered = start;
    if (memory.kind == MemoryUse::Kind::store) {
        // A store is done once it has a buffer, in which it waits for its line or for the next level.
        if (access.l1_refills + access.write_throughs + access.upgrades + access.awaited_prefetch > 0) {
            buffered = std::max(start, store_buffer_free_.front());
            const Cycle finished = finish_store(access, std::max(buffered, has_room));
            occupy_first(store_buffer_free_, std::max(finished, prefetched));
        }
    } else if (memory.kind == MemoryUse::Kind::load) {
        buffered = access.l1_refills > 0 ? std::max(start, fill_buffer_free_.front()) : start;
        const Cycle filled = access.l1_refills > 0 ? fill_lines(access, has_room) : start;
        delays.fill = std::max(filled, prefetched) - buffered;
    } else if (access.prefetches > 0) {
        buffered = std::max(start, fill_buffer_free_.front());
    }
    delays.buffer = buffered - start;

    for (u32 line = 0; line < access.prefetches; ++line) {
        std::shift_right(prefetch_arrivals_.begin(), prefetch_arrivals_.end(), 1);
        prefetch_arrivals_.front() =
            fill_line(line < access.prefetch_misses ? Source::dram : Source::l2, has_room);
    }
    for (u32 line = 0; line < access.l1_writebacks; ++line) {
        channels_.use_l2(has_room);
    }
    channels_.turn_round(has_room, access.l2_writebacks);
}

void LoadStoreUnit::share_line(const Instruction& instruction, Cycle start, Delays& delays) {
    if (delays.fill > 0) {
        const u32 registers = integer_registers_in(instruction.memory.address);
        latest_miss_ = {registers, registers != 0 ? start + delays.buffer + delays.fill : 0};
    } else if (latest_miss_.arrival > start &&
               latest_miss_.address_registers == integer_registers_in(instruction.memory.address)) {
        delays.fill = latest_miss_.arrival - start;
    }
}

Cycle LoadStoreUnit::fill_lines(const AccessOutcome& access, Cycle start) {
    Cycle last = start;
    const u32 not_from_l2 = access.l2_refills + access.transfers;
    for (u32 line = 0; line < access.l1_refills; ++line) {
        const Source near = line < not_from_l2 ? Source::other_core : Source::l2;
        last = std::max(last, fill_line(line < access.l2_refills ? Source::dram : near, start));
    }
    return last;
}

Cycle LoadStoreUnit::fill_line(Source source, Cycle start) {
    const Cycle filled = channels_.read(std::max(start, fill_buffer_free_.front()), source);
    occupy_first(fill_buffer_free_, filled);
    return filled;
}

Cycle LoadStoreUnit::finish_store(const AccessOutcome& access, Cycle start) {
    Cycle finished = fill_lines(access, start);
    for (u32 line = 0; line < access.write_throughs; ++line) {
        finished = std::max(finished, channels_.use_l2(start) + channels_.latency(Source::l2));
    }
    return std::max(finished, access.upgrades > 0 ? start + channels_.latency(Source::other_core) : 0);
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
    const u32 dram_latency = channels_.latency(Source::dram) - channels_.latency(Source::l2);
    return access.tlb_refills * timing_.main_tlb_latency + access.walks * timing_.walk_latency +
           access.walk_refills * walk_refill_latency_ + access.walk_misses * dram_latency;
}

u32 LoadStoreUnit::fill_cycles(const AccessOutcome& access) const {
    return (access.l1_refills - access.l2_refills) * channels_.latency(Source::l2) +
           access.l2_refills * channels_.latency(Source::dram);
}

u32 LoadStoreUnit::most_cycles(const Instruction& instruction, const Outcome& outcome) const {
    const u32 beats_with_replay = 2 * beats_of(instruction.memory, timing_);
    const bool is_aligned = outcome.data.alignment == AccessOutcome::Alignment::aligned;
    return translation_cycles(outcome.fetch) + fill_cycles(outcome.fetch) + translation_cycles(outcome.data) +
           channels_.most_cycles(outcome.data) + beats_with_replay +
           (is_aligned ? 0 : std::max(timing_.unaligned_penalty, timing_.split_penalty));
}

void LoadStoreUnit::clear() {
    channels_.clear();
    std::ranges::fill(fill_buffer_free_, 0);
    std::ranges::fill(store_buffer_free_, 0);
    prefetch_arrivals_ = {};
    latest_miss_ = {};
    replay_until_ = 0;
}

// Most of the time nothing is under way, and one word of the snapshot is enough to say so.
void LoadStoreUnit::save(SnapshotWriter& writer) const {
    writer.put_time(replay_until_);
    const bool is_busy = writer.is_to_come(all_done());
    writer.put(is_busy ? 1 : 0);
    if (!is_busy) {
        return;
    }
    channels_.save(writer);
    writer.put_times(fill_buffer_free_);
    writer.put_times(store_buffer_free_);
    writer.put_times(prefetch_arrivals_);
    writer.put(writer.is_to_come(latest_miss_.arrival) ? latest_miss_.address_registers : 0);
    writer.put_time(latest_miss_.arrival);
}

void LoadStoreUnit::restore(SnapshotReader& reader) {
    clear();
    replay_until_ = reader.take();
    if (reader.take() == 0) {
        return;
    }
    channels_.restore(reader);
    reader.take_times(fill_buffer_free_);
    reader.take_times(store_buffer_free_);
    reader.take_times(prefetch_arrivals_);
    latest_miss_.address_registers = reader.take();
    latest_miss_.arrival = reader.take();
}

}  // namespace pmusim
