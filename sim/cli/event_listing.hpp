#pragma once

#include <string>
#include <vector>

#include "sim/config/machine.hpp"

namespace pmusim {

/// A ListedEvent is one entry of `perf list`.
struct ListedEvent {
    /// These are the ways to spell the event.
    std::vector<std::string> names;
    /// This is what perf puts in brackets, such as "Hardware event".
    std::string kind;
    /// Only the PMU's own events have a description and an encoding.
    std::string description;
    std::string encoding;
};

/// Returns the events that the machine's kernel opens, as `perf list WORDS` would. Each word is a kind of
/// event, such as `cache`, or a pattern. Throws at a word that is neither a kind nor part of a name, and
/// names `other_words` as alternatives.
std::vector<ListedEvent> listed_events(const Machine& machine, const std::vector<std::string>& words,
                                       const std::vector<std::string>& other_words);

}  // namespace pmusim
