#pragma once

#include <cstring>
#include <string>

#include "cores/profile/function_map.hpp"
#include "cores/timing/outcome.hpp"

namespace pmusim {

/// EventArray::add() for where it is done at every step: the compiler makes vector instructions of this one.
template <typename Total, typename Count>
void add_events(EventArray<Total>& __restrict totals, const EventArray<Count>& __restrict events) {
#pragma GCC unroll 64
    for (std::size_t event = 0; event < event_count; ++event) {
        totals.counts[event] += events.counts[event];
    }
}

/// The events of some instructions of one function, in a form that is small and quick to add many times over.
/// It is a view of words that are kept elsewhere.
class Tally {
public:
    /// `emulations` are the traps to the kernel's emulator, whose own events are not among `events`.
    static void write(std::u32string& words, FunctionId function, u32 emulations,
                      const SmallEventCounts& events) {
        words.resize(first_count + event_count);
        std::size_t end = first_count;
        EventSet present = 0;
        for (std::size_t event = 0; event < event_count; ++event) {
            const u64 happened = events.counts[event] != 0 ? 1 : 0;
            words[end] = events.counts[event];
            end += happened;
            present |= happened << event;
        }
        words.resize(end);
        words[function_word] = function;
        words[emulations_word] = emulations;
        std::memcpy(&words[present_word], &present, sizeof present);
    }

    explicit Tally(std::u32string_view words) : words_(words.data()) {}

    FunctionId function() const { return words_[function_word]; }
    u32 emulations() const { return words_[emulations_word]; }

    void add_to(EventCounts& totals, u64 times) const {
        const char32_t* count = words_ + first_count;
        for_each_bit(present(), [&](unsigned event) { totals.counts[event] += *count++ * times; });
    }

    u64 sum(EventSet events) const {
        u64 total = 0;
        for_each_bit(events & present(), [&](unsigned event) {
            // Without an instruction for it, counting bits is a call. The cycles have none before them.
            const EventSet before = present() & (bit(event) - 1);
            total += words_[first_count + (before == 0 ? 0 : std::popcount(before))];
        });
        return total;
    }

private:
    /// The set of the events that happened takes two words. Their counts follow.
    enum : unsigned { function_word, emulations_word, present_word, first_count = present_word + 2 };

    EventSet present() const {
        EventSet events = 0;
        std::memcpy(&events, words_ + present_word, sizeof events);
        return events;
    }

    const char32_t* words_;
};

/// What the kernel spends on an instruction that it emulates, from the exception to the return.
struct Emulation {
    EventCounts cost;
    FunctionId routine = 0;

    /// Otherwise every such instruction leaves the engine with its trap.
    bool is_known() const { return cost[Event::cycles] != 0; }
};

}  // namespace pmusim
