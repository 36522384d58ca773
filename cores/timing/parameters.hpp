#pragma once

#include <array>

#include "cores/isa/instruction.hpp"

namespace pmusim {

enum class Replacement : u8 { random, round_robin };

/// The number of sets must be a power of two.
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

    /// Both are powers of two.
    u32 direction_counters = 1;
    u32 target_entries = 2;
    u32 history_bits = 0;
    u32 return_stack = 1;
};

/// Instructions start in program order within a pipe. `any` stands for pipes so many that none is waited for.
enum class Pipe : u8 { any, multiplier, memory, floating };
inline constexpr std::array<std::string_view, 4> pipe_names = {"any", "multiplier", "memory", "floating"};

struct WorkTiming {
    Pipe pipe = Pipe::any;
    /// Cycles until the result can be used.
    u32 latency = 1;
    /// Cycles until the pipe takes another instruction.
    u32 occupancy = 1;
};

/// One core's figures. Times are in its cycles.
struct CoreTiming {
    u32 width = 1;
    /// Instructions that may be under way at once.
    u32 window = 1;
    std::array<WorkTiming, work_names.size()> work{};
    u32 mispredict_penalty = 0;
    u32 wrong_path_instructions = 0;
    PredictorGeometry predictor;

    CacheGeometry l1i;
    CacheGeometry l1d;
    /// The widths of the paths from those caches, in bytes; powers of two.
    u32 fetch_bytes = 4;
    u32 beat_bytes = 4;
    u32 fill_buffers = 1;
    u32 store_buffers = 1;
    u32 unaligned_penalty = 0;
    u32 split_penalty = 0;

    TagGeometry itlb;
    TagGeometry dtlb;
    TagGeometry main_tlb;
    u32 main_tlb_latency = 0;
    u32 walk_latency = 0;

    const WorkTiming& of(Work kind) const { return work[static_cast<std::size_t>(kind)]; }
};

/// What the cores share. Each latency, in core cycles, comes on top of that of the level above.
struct SharedMemoryTiming {
    CacheGeometry l2;
    u32 l2_latency = 0;
    u32 dram_latency = 0;
};

}  // namespace pmusim
