#pragma once

#include "cores/engine/arena.hpp"
#include "cores/engine/block.hpp"
#include "cores/engine/emulation.hpp"
#include "cores/engine/flat_map.hpp"
#include "cores/engine/interner.hpp"
#include "cores/engine/packed_events.hpp"
#include "cores/isa/cpu.hpp"
#include "cores/timing/pipeline.hpp"

namespace pmusim {

/// A PipelineState numbers a snapshot of the pipeline. Equal snapshots have equal numbers.
using PipelineState = u32;

/// A Transition is what one run of a block does, from one pipeline state and along one path.
struct Transition {
    PipelineState to = 0;
    /// This is the number of the block's PackedEvents in the memo.
    u32 events = 0;
    /// This is the block's cycles, emulations included, plus the growth of the pipeline's backlog.
    i64 cost = 0;
};

/// A TimingMemo memoises the pipeline model. A block that has been timed from the same state along the same
/// path costs a look-up instead of a simulation. The answers are the pipeline's own, so they equal those of
/// stepping.
class TimingMemo {
public:
    TimingMemo(Pipeline& pipeline, const CoreTiming& timing, bool has_l2, const Emulation& emulation)
        : pipeline_(pipeline), timing_(timing), has_l2_(has_l2), emulation_(emulation) {}

    /// When the memo becomes full it still has room for this many transitions, so its user must test
    /// is_full() at least once in this many blocks.
    static constexpr unsigned spare_transitions = 128;

    /// Times instructions [first, end) of a block, which have just been executed, without the memo. Adds
    /// their events to `counts`, and returns how many traps to the emulator they cause.
    unsigned time_directly(const Block& block, unsigned first, unsigned end, const Cpu& cpu,
                           SmallEventCounts& counts);
    void drain();
    u32 backlog() const { return state_ ? backlog_of(*state_) : pipeline_.backlog(); }
    u32 backlog_of(PipelineState state) const { return backlogs_[state]; }

    /// Returns the pipeline's present state. The number is valid until clear().
    PipelineState state();
    /// Sets the state that a series of transitions has led to.
    void set_state(PipelineState state);

    /// Returns the transition of a whole block in which every access hit, or null if it has not been
    /// computed.
    const Transition* find(const Block& block, PipelineState from, u64 path_bits) const {
        return transitions_.find(key_of(block, from), path_bits);
    }
    /// Returns the transition of a whole block whose path bits and access outcomes `cpu` holds.
    const Transition& find_or_compute(const Block& block, PipelineState from, const Cpu& cpu);

    void note_run(u32 events) {
        if (runs_[events]++ == 0) [[unlikely]] {
            uncollected_[uncollected_count_++] = events;
        }
    }

    /// Calls `visit` with each PackedEvents that has had runs since the last call, and the number of those
    /// runs.
    template <typename Visit>
    void collect(Visit visit) {
        for (const u32 events : std::span(uncollected_).first(std::exchange(uncollected_count_, 0))) {
            visit(PackedEvents(strings_->packed_events[events]), std::exchange(runs_[events], 0));
        }
    }

    /// The result is valid until clear().
    PackedEvents pack_events(FunctionId function, const SmallEventCounts& events) {
        return PackedEvents(strings_->packed_events[number_of_events(function, 0, events)]);
    }

    /// Returns the memo's size in the host's memory, all of which it takes when it is first used.
    u64 bytes() const { return bytes_; }
    bool is_full() const { return is_full_; }
    /// Empties the memo and sets its size, which is a power of two. It must be called before the first use,
    /// and only when all runs have been collected.
    void clear(u64 bytes);

private:
    struct Strings {
        explicit Strings(u64 bytes) : arena(bytes) {}

        Arena arena;
        /// These are the pipeline's snapshots, packed.
        Interner<char> states{arena};
        Interner<char32_t> packed_events{arena};
    };

    static u64 key_of(const Block& block, PipelineState from) { return u64{block.id} << 32 | from; }

    u64 path_with_outcomes(const Cpu& cpu);
    const Transition& compute(const Block& block, PipelineState from, u64 path, const Cpu& cpu);
    u32 number_of_events(FunctionId function, u32 emulations, const SmallEventCounts& events);
    void load_pipeline();
    void check_room();

    FlatMap<Transition> transitions_;
    /// This counts the uncollected runs of each PackedEvents, by its number.
    std::vector<u64> runs_;
    /// The first `uncollected_count_` entries are the numbers of the PackedEvents that have runs. There is
    /// room for all, so that note_run() never allocates.
    std::vector<u32> uncollected_;
    std::size_t uncollected_count_ = 0;

    Pipeline& pipeline_;
    const CoreTiming& timing_;
    bool has_l2_;
    const Emulation& emulation_;
    /// This is empty while the pipeline's state has not been numbered.
    std::optional<PipelineState> state_;
    bool pipeline_is_current_ = true;
    std::optional<PipelineState> drained_state_;

    std::u32string words_;
    std::string packed_;
    std::optional<Strings> strings_;
    /// This holds the backlog of each state.
    std::vector<u32> backlogs_;
    /// This trie numbers each list of access outcomes. A key is the number of the list without its last
    /// outcome, together with that outcome and its place.
    FlatMap<u64> outcome_lists_;
    u64 bytes_ = 0;
    bool is_full_ = false;
};

}  // namespace pmusim
