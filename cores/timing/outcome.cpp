#include "cores/timing/outcome.hpp"

namespace pmusim {
namespace {

std::optional<Event> event_of(Work work) {
    switch (work) {
    case Work::alu:
    case Work::shifted_alu:
        return Event::alu_instructions;
    case Work::multiply:
    case Work::long_multiply:
    case Work::divide:
        return Event::multiply_instructions;
    case Work::float_move:
    case Work::float_add:
    case Work::float_multiply:
    case Work::float_multiply_add:
    case Work::single_divide:
    case Work::double_divide:
    case Work::float_to_integer:
        return Event::float_instructions;
    case Work::simd:
    case Work::simd_multiply:
        return Event::simd_instructions;
    default:
        return std::nullopt;
    }
}

void count_fetch(const Instruction& instruction, const Outcome& outcome, const CoreTiming& timing,
                 SmallEventCounts& counts) {
    // The cache is read for each aligned group of bytes, and again wherever a branch lands.
    const u64 end = instruction.location.pc + instruction.size;
    const bool leaves_group = end / timing.fetch_bytes != instruction.location.pc / timing.fetch_bytes;
    counts[Event::l1i_accesses] += leaves_group || outcome.taken ? 1 : 0;
    counts[Event::l1i_refills] += outcome.fetch.l1_refills;
    counts[Event::itlb_refills] += outcome.fetch.tlb_refills;
    counts[Event::itlb_walks] += outcome.fetch.walks;
}

void count_transfer(const MemoryUse& memory, const AccessOutcome& access, const CoreTiming& timing,
                    SmallEventCounts& counts) {
    const bool is_load = memory.kind == MemoryUse::Kind::load;
    ++counts[is_load ? Event::loads : Event::stores];
    counts[memory.multiple ? Event::l1d_multiple_beats : Event::l1d_single_transfers] +=
        beats_of(memory, timing);
    if (access.alignment != AccessOutcome::Alignment::aligned) {
        ++counts[is_load ? Event::unaligned_loads : Event::unaligned_stores];
    }
}

void count_misses(const MemoryUse& memory, const AccessOutcome& access, SmallEventCounts& counts) {
    const bool is_store = memory.kind == MemoryUse::Kind::store;
    counts[Event::l1d_unaligned_splits] += access.alignment == AccessOutcome::Alignment::split ? 1 : 0;
    counts[is_store ? Event::l1d_store_refills : Event::l1d_load_refills] += access.l1_refills;
    counts[Event::l1d_load_refills] += access.prefetches;
    counts[Event::l1d_prefetches] += access.prefetches;
    counts[Event::snoop_hits] += access.transfers;
    counts[Event::snoop_misses] += access.l1_refills - access.transfers + access.prefetches;
    counts[Event::l1d_writebacks] += access.l1_writebacks;
    counts[Event::l1d_write_throughs] += access.write_throughs;
    counts[Event::dtlb_refills] += access.tlb_refills;
    counts[Event::dtlb_walks] += access.walks;
}

void count_branch(const Branch& branch, const Outcome& outcome, const CoreTiming& timing,
                  SmallEventCounts& counts) {
    const auto count_if = [&](Event event, bool happened) { counts[event] += happened ? 1 : 0; };
    const bool is_return = branch.kind == Branch::Kind::function_return;
    ++counts[Event::branches];
    ++counts[branch.target ? Event::immediate_branches : Event::indirect_branches];
    count_if(Event::taken_branches, outcome.taken);
    count_if(Event::conditional_branches, branch.conditional);
    count_if(Event::returns, is_return && outcome.taken);
    count_if(Event::predicted_taken_branches, !branch.conditional || outcome.taken != outcome.mispredicted);
    if (outcome.mispredicted) {
        ++counts[Event::mispredicts];
        count_if(Event::conditional_mispredicts, branch.conditional);
        count_if(Event::indirect_mispredicts, !branch.target);
        count_if(Event::return_mispredicts, is_return);
        counts[Event::wrong_path_instructions] += timing.wrong_path_instructions;
        counts[Event::l1d_wrong_path] += timing.wrong_path_accesses;
    }
}

/// The worst case has no write-throughs, because a line that goes past the L1 takes no longer than one that
/// is fetched, and has no more events in the L2.
AccessOutcome worst_access(const MemoryUse& memory, const CoreTiming& timing) {
    // A single byte cannot straddle two pages.
    const u8 pages = memory.bytes > 1 ? 2 : 1;
    const u32 lines = memory.bytes > 0 ? divide_rounding_up(memory.bytes - 1, timing.l1d.line_bytes) + 1 : 0;
    u32 prefetches = memory.preloads ? 1 : 0;
    if (memory.kind == MemoryUse::Kind::load && timing.prefetch.streams > 0) {
        prefetches = AccessOutcome::most_prefetches;
    }
    const u32 l1_fills = lines + prefetches + (timing.walks_through_l1 ? pages : 0);

    AccessOutcome worst;
    worst.tlb_refills = worst.walks = worst.walk_refills = worst.walk_misses = pages;
    worst.l1_refills = worst.l2_refills = lines;
    worst.prefetches = worst.prefetch_misses = prefetches;
    worst.l1_writebacks = l1_fills;
    // Whatever enters the L2, from either side, can push a line out.
    worst.l2_writebacks = lines + prefetches + pages + l1_fills;
    worst.alignment = AccessOutcome::Alignment::split;
    return worst;
}

}  // namespace

u32 beats_of(const MemoryUse& memory, const CoreTiming& timing) {
    const bool is_store = memory.kind == MemoryUse::Kind::store;
    return divide_rounding_up(memory.bytes, is_store ? timing.store_beat_bytes : timing.beat_bytes);
}

void count_events(const Instruction& instruction, const Outcome& outcome, const CoreTiming& timing,
                  SmallEventCounts& counts) {
    count_fetch(instruction, outcome, timing, counts);
    if (outcome.skipped && instruction.annulled_when_skipped) {
        return;
    }
    ++counts[Event::instructions];
    if (const std::optional<Event> event = event_of(instruction.work)) {
        ++counts[*event];
    }
    if (instruction.branch.kind != Branch::Kind::none) {
        count_branch(instruction.branch, outcome, timing, counts);
    }
    const bool is_exclusive_store = instruction.stateful && instruction.memory.kind == MemoryUse::Kind::store;
    if (is_exclusive_store) {
        ++counts[outcome.skipped ? Event::failed_exclusive_stores : Event::passed_exclusive_stores];
    }
    if (outcome.skipped) {
        return;
    }
    if (instruction.memory.kind != MemoryUse::Kind::none) {
        count_transfer(instruction.memory, outcome.data, timing, counts);
    }
    if (!outcome.data.is_plain_hit()) {
        count_misses(instruction.memory, outcome.data, counts);
    }
    if (instruction.event && !is_exclusive_store) {
        ++counts[*instruction.event];
    }
}

void count_l2_events(const Outcome& outcome, SmallEventCounts& counts) {
    for (const AccessOutcome& access : {outcome.fetch, outcome.data}) {
        if (access.is_plain_hit()) {
            continue;
        }
        counts[Event::l2_accesses] += access.l1_refills + access.prefetches + access.l1_writebacks +
                                      access.write_throughs + access.walk_refills;
        counts[Event::l2_refills] +=
            access.l2_refills + access.prefetch_misses + access.l2_write_misses + access.walk_misses;
        counts[Event::l2_writebacks] += access.l2_writebacks;
    }
}

Outcome worst_outcome(const Instruction& instruction, const CoreTiming& timing) {
    const bool is_branch = instruction.branch.kind != Branch::Kind::none;
    Outcome worst{.taken = is_branch, .mispredicted = is_branch};
    const bool straddles =
        instruction.location.pc % timing.l1i.line_bytes + instruction.size > timing.l1i.line_bytes;
    const u8 lines = straddles ? 2 : 1;
    worst.fetch.tlb_refills = worst.fetch.walks = worst.fetch.walk_refills = worst.fetch.walk_misses = lines;
    worst.fetch.l1_refills = worst.fetch.l2_refills = worst.fetch.l1_writebacks = lines;
    // Three things can each evict a line from the L2: the fetched line, its descriptor, and the line that the
    // descriptor evicts from the data cache.
    worst.fetch.l2_writebacks = 3 * lines;
    if (instruction.memory.kind != MemoryUse::Kind::none || instruction.memory.preloads) {
        worst.data = worst_access(instruction.memory, timing);
    }
    return worst;
}

SmallEventCounts most_events(const Instruction& instruction, const Outcome& worst, const CoreTiming& timing) {
    SmallEventCounts most;
    count_events(instruction, worst, timing, most);
    count_l2_events(worst, most);
    // The worst outcome does not give the highest count of the next events, or else the pipeline counts them.
    most[Event::predicted_taken_branches] = most[Event::branches];
    most[Event::failed_exclusive_stores] = most[Event::passed_exclusive_stores];
    most[Event::snoop_hits] = worst.data.l1_refills;
    most[Event::l1d_write_throughs] = most[Event::l1d_store_refills];
    most[Event::dual_issue_cycles] = 1;
    most[Event::l1d_replays] = beats_of(instruction.memory, timing);
    return most;
}

}  // namespace pmusim
