#pragma once

#include "cores/engine/loop_trace.hpp"
#include "cores/engine/trend.hpp"

namespace pmusim {

/// A LoopProof proves, by induction, for how long a loop goes on as it did in one observed iteration.
///
/// The observed differences are only the hypothesis: each loop-carried value, which an iteration takes over
/// from the one before, grows by a constant. The instructions' affine descriptions then carry those trends
/// through the iteration. The proof holds if the same trends come out at the end, and it lasts until a
/// branch, a condition or an address could come out otherwise. Values that are not loop-carried may be
/// anything, because the next iteration computes them anew.
class LoopProof {
public:
    explicit LoopProof(LoopTrace& trace) : trace_(trace) {}

    /// Returns how many more iterations are sure to take the observed path. `registers` are those after the
    /// observed iteration.
    u64 prove(const Registers& registers);
    /// Returns whether the loop-carried values are what they should be after `iterations` of the proved
    /// iterations.
    bool predicts(u64 iterations, const Registers& registers) const;
    /// Moves the loop-carried values on by `iterations`, which must be fewer than were proved. One more
    /// iteration must run before anything looks at the state.
    void skip(u64 iterations, Registers& registers);

private:
    /// A Place numbers the register slots and, after them, the trace's memory cells.
    using Place = std::size_t;

    struct Carried {
        Place place;
        Trend trend;
        /// The place had this value after the observed iteration.
        u64 value;
    };

    static Place place_of(const LoopTrace::Touch& touch) { return slot::count + touch.cell; }
    u64 initial_value(Place place) const;
    u64 present_value(Place place, const Registers& registers) const;

    void propagate();
    void propagate(const LoopTrace::Step& step);
    void propagate_sum(const LoopTrace::Step& step, const affine::Sum& sum, u64 others_constant_for);
    u64 comparison_horizon(const LoopTrace::Step& step, const affine::Comparison& comparison);
    void propagate_transfer(const LoopTrace::Step& step, const affine::Transfer& transfer);
    u64 propagate_opaque_access(const LoopTrace::Step& step, u64 sources_constant_for);

    Trend read(Place place);
    void write(Place place, const Trend& trend);
    void write_constants(SlotSet slots, u64 horizon);
    u64 constant_for(SlotSet slots);
    /// Returns the term's progression, and lowers `horizon` to the number of iterations for which it is
    /// linear.
    Progression progression_of(const affine::Term& term, u64 slot_value, unsigned bits, u64& horizon);
    void limit(u64 horizon) { horizon_ = std::min(horizon_, horizon); }
    std::span<const LoopTrace::Touch> touches_of(const LoopTrace::Step& step) const;

    LoopTrace& trace_;
    std::vector<Trend> trends_;
    /// The present pass has read or written these places.
    std::vector<Place> used_;
    std::vector<u8> is_used_;
    /// An iteration reads these places before it writes them.
    std::vector<Place> inputs_;
    std::vector<Carried> carried_;
    u64 horizon_ = 0;
};

}  // namespace pmusim
