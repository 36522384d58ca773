#pragma once

#include <array>

#include "cores/instruction/instruction.hpp"

namespace pmusim {

enum class Replacement : u8 {
    random,
    round_robin,
    /// Not for the instruction cache or a first-level TLB, whose hits change nothing.
    least_recently_used,
    /// Random, but a line that has been hit since it was last drawn is spared. Only for the L2.
    second_chance,
};

/// The number of sets must be a power of two. Without entries, there is no such cache or TLB.
struct TagGeometry {
    u32 entries = 1;
    u32 ways = 1;
    Replacement replacement = Replacement::round_robin;
};

struct CacheGeometry {
    TagGeometry lines;
    /// A power of two, at least 32.
    u32 line_bytes = 32;
};

struct PredictorGeometry {
    static constexpr u32 max_return_stack = 16;

    /// Both are powers of two; but without target entries, no target is ever remembered.
    u32 direction_counters = 1;
    u32 target_entries = 2;
    u32 history_bits = 0;
    u32 return_stack = 1;
    /// The address bits below this power of two take no part in an index.
    u32 instruction_alignment = 2;
    /// The fetch stage works out where an immediate branch goes, so only indirect ones need a target entry.
    bool decodes_targets = false;
};

enum class PipelineKind : u8 { out_of_order, in_order };

enum class WritePolicy : u8 {
    /// A store that misses fetches its line.
    write_back,
    /// A store that misses goes past the cache, through the merging buffer.
    no_allocate,
    /// Every store does.
    write_through,
};

struct PrefetchPolicy {
    /// Without any, there is no prefetcher.
    u32 streams = 0;
    /// How many strides it keeps ahead of the loads.
    u32 distance = 0;
    /// The longest strides that it recognises.
    u32 forward_lines = 0;
    u32 backward_lines = 0;
    /// Misses that the L2 serves start a stream too, not only those that go to DRAM.
    bool from_l2 = false;
};

/// Mechanisms that no manual documents, and that would make the data cache see more accesses.
struct ReplayHypotheses {
    /// A load that starts up to this many cycles after a store is looked up a second time.
    u32 load_replay_cycles = 0;
    /// A store visits the cache once for the tag and once for the data.
    bool stores_visit_twice = false;
};

/// Instructions start in program order within a pipe. `any` stands for pipes so many that none is waited for.
enum class Pipe : u8 { any, multiplier, memory, floating, divider, branch };
inline constexpr std::array<std::string_view, 6> pipe_names = {"any",      "multiplier", "memory",
                                                               "floating", "divider",    "branch"};

struct WorkTiming {
    Pipe pipe = Pipe::any;
    /// Cycles until the result can be used.
    u32 latency = 1;
    /// Cycles until the pipe takes another instruction.
    u32 occupancy = 1;
    /// In order: how much earlier than a sum it needs its operands.
    u32 lead = 0;
    /// How much later than its other operands it needs an addend, or the value that it stores.
    u32 slack = 0;
};

/// One core's figures. Times are in its cycles.
struct CoreTiming {
    PipelineKind pipeline = PipelineKind::out_of_order;
    u32 width = 1;
    /// Out of order: instructions that may be under way at once.
    u32 window = 1;
    /// In order: how much earlier than other operands the parts of an address are needed.
    u32 address_penalty = 0;
    /// In order: a conditional branch can issue a cycle before what it tests is ready.
    bool late_branch_operands = false;
    /// In order: nothing issues while a load misses.
    bool blocking_loads = false;
    /// Except for loads of floating-point and vector registers, which wait in a queue.
    bool queued_vector_loads = false;
    /// In order: for how many cycles instructions follow one that needs a missing value before the pipeline
    /// stops. Those that do not depend on it get their work under way.
    u32 miss_shadow = 0;
    std::array<WorkTiming, work_names.size()> work{};
    /// In order: the cycles in which nothing is fetched after a branch that was rightly predicted taken.
    u32 taken_branch_penalty = 0;
    /// Except after a jump backwards, whose target is kept at hand.
    bool buffers_loops = false;
    u32 mispredict_penalty = 0;
    u32 wrong_path_instructions = 0;
    u32 wrong_path_accesses = 0;
    PredictorGeometry predictor;

    CacheGeometry l1i;
    CacheGeometry l1d;
    /// The widths of the paths from those caches, in bytes; powers of two.
    u32 fetch_bytes = 4;
    u32 beat_bytes = 4;
    u32 store_beat_bytes = 4;
    /// An unaligned load is split if it straddles this many bytes, and a store if it straddles its path.
    u32 load_split_bytes = 4;
    u32 fill_buffers = 1;
    u32 store_buffers = 1;
    u32 unaligned_penalty = 0;
    u32 split_penalty = 0;
    WritePolicy write_policy = WritePolicy::write_back;
    /// Lines in which the stores that go past the cache are merged.
    u32 merge_lines = 1;
    /// Stores stop fetching their lines once they have filled this many in a row; never, if it is 0.
    u32 write_stream_lines = 0;
    PrefetchPolicy prefetch{};
    ReplayHypotheses hypotheses{};

    TagGeometry itlb;
    TagGeometry dtlb;
    TagGeometry main_tlb;
    /// The neighbouring pages that one entry of the main TLB maps; a power of two.
    u32 pages_per_entry = 1;
    u32 main_tlb_latency = 0;
    /// Of the hardware's walk, or of the kernel's refill handler.
    u32 walk_latency = 0;
    /// That latency is for a descriptor in the L1 data cache, not for one in the L2.
    bool walks_through_l1 = false;

    const WorkTiming& of(Work kind) const { return work[static_cast<std::size_t>(kind)]; }
};

/// What the cores share. Each latency, in core cycles, comes on top of that of the level above.
struct SharedMemoryTiming {
    CacheGeometry l2;
    u32 l2_latency = 0;
    u32 dram_latency = 0;
    /// On top of the L2's, for a line that another core has.
    u32 snoop_latency = 0;

    /// How long a line keeps the way to the L2 busy, the way from DRAM, and the way to DRAM.
    u32 l2_occupancy = 0;
    u32 read_occupancy = 0;
    u32 write_occupancy = 0;
    /// How long each line that is written keeps reads from DRAM waiting.
    u32 turnaround = 0;
    /// Lines that can wait behind the one that is being written.
    u32 write_queue = 0;

    bool has_l2() const { return l2.lines.entries > 0; }
};

}  // namespace pmusim
