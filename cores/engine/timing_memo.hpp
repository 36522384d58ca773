#pragma once

#include "cores/engine/arena.hpp"
#include "cores/engine/block.hpp"
#include "cores/engine/flat_map.hpp"
#include "cores/engine/interner.hpp"
#include "cores/engine/tally.hpp"
#include "cores/isa/cpu.hpp"
#include "cores/timing/pipeline.hpp"

namespace pmusim {

/// Numbers the pipeline's snapshots: equal states have equal numbers.
using PipelineState = u32;

/// What one run of a block does, from one state and along one path.
struct Transition {
    PipelineState to = 0;
    u32 tally = 0;
    /// Its cycles, emulation included, and the growth of the pipeline's backlog.
    i64 cost = 0;
};

/// The pipeline model, with a memory: a block that has been timed from the same state along the same path
/// costs a look-up instead of a simulation. The answers are the pipeline's own, so they equal those of
/// stepping.
class TimingMemo {
public:
    TimingMemo(Pipeline& pipeline, const CoreTiming& timing, bool has_l2, const Emulation& emulation)
        : pipeline_(pipeline), timing_(timing), has_l2_(has_l2), emulation_(emulation) {}

    /// Its user looks at is_full() at least once in this many blocks.
    static constexpr unsigned longest_unchecked = 128;

    /// Times instructions [first, end) of a block that have just run, without the memo. Returns how many
    /// traps to the emulator they cause.
    unsigned time_directly(const Block& block, unsigned first, unsigned end, const Cpu& cpu,
                           SmallEventCounts& tally);
    void drain();
    u32 backlog() const { return state_ ? backlog_of(*state_) : pipeline_.backlog(); }
    u32 backlog_of(PipelineState state) const { return backlogs_[state]; }

    /// The present state. Its number holds until clear().
    PipelineState state();
    /// Ends a series of runs.
    void set_state(PipelineState state);

    /// For a whole block in which every access hit. Null if that has not been worked out.
    const Transition* find(const Block& block, PipelineState from, u64 path_bits) const {
        return transitions_.find(key_of(block, from), path_bits);
    }
    /// For a whole block whose path bits and outcomes `cpu` holds.
    const Transition& find_or_work_out(const Block& block, PipelineState from, const Cpu& cpu);

    void note_run(u32 tally) {
        if (runs_[tally]++ == 0) [[unlikely]] {
            uncollected_[uncollected_count_++] = tally;
        }
    }

    /// Calls `visit` with each tally and the number of its runs since the last call.
    template <typename Visit>
    void collect(Visit visit) {
        for (const u32 tally : std::span(uncollected_).first(std::exchange(uncollected_count_, 0))) {
            visit(Tally(strings_->tallies[tally]), std::exchange(runs_[tally], 0));
        }
    }

    /// It is valid until clear().
    Tally tally_of(FunctionId function, const SmallEventCounts& events) {
        return Tally(strings_->tallies[number_of_tally(function, 0, events)]);
    }

    /// Of the host's memory, all of which is taken at the first use.
    u64 bytes() const { return bytes_; }
    bool is_full() const { return is_full_; }
    /// It comes before the first use. All runs must have been collected. `bytes` is a power of two.
    void clear(u64 bytes);

private:
    struct Strings {
        explicit Strings(u64 bytes) : arena(bytes) {}

        Arena arena;
        /// Snapshots, packed.
        Interner<char> states{arena};
        Interner<char32_t> tallies{arena};
    };

    static u64 key_of(const Block& block, PipelineState from) { return u64{block.id} << 32 | from; }

    u64 path_with_outcomes(const Cpu& cpu);
    const Transition& work_out(const Block& block, PipelineState from, u64 path, const Cpu& cpu);
    u32 number_of_tally(FunctionId function, u32 emulations, const SmallEventCounts& events);
    void load_pipeline();
    void check_room();

    FlatMap<Transition> transitions_;
    /// By tally.
    std::vector<u64> runs_;
    /// The tallies that have runs come first. There is a place for every tally.
    std::vector<u32> uncollected_;
    std::size_t uncollected_count_ = 0;

    Pipeline& pipeline_;
    const CoreTiming& timing_;
    bool has_l2_;
    const Emulation& emulation_;
    /// Empty while only the pipeline itself knows its state.
    std::optional<PipelineState> state_;
    bool pipeline_is_current_ = true;
    std::optional<PipelineState> drained_state_;

    std::u32string words_;
    std::string packed_;
    std::optional<Strings> strings_;
    /// By state.
    std::vector<u32> backlogs_;
    /// Numbers each list of outcomes, by the number of the list before with the last one's place, and the
    /// last.
    FlatMap<u64> outcome_lists_;
    u64 bytes_ = 0;
    bool is_full_ = false;
};

}  // namespace pmusim
