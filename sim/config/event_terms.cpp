#include "sim/config/event_terms.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "host/numbers.hpp"

namespace pmusim {
namespace {

/// A record's size has 16 bits, and is a multiple of 8.
constexpr u64 most_stack_bytes = std::numeric_limits<u16>::max() & ~u64{7};
/// This is Linux's default for `perf_event_max_stack`.
constexpr u64 most_frames = PERF_MAX_STACK_DEPTH;

u32 stack_bytes_for(u64 asked) {
    return static_cast<u32>(align_up(asked, sizeof(u64)));
}

/// A row describes a term that takes a number. Without one, the term stands for TERM=1.
struct NumberTerm {
    std::string_view key;
    u64 least;
    u64 most;
    void (*apply)(EventRequest&, u64);
    /// Only a PMUv3 has the term.
    bool is_pmuv3_format = false;
};

void set_config1_bit(EventRequest& request, unsigned position, u64 value) {
    request.attributes.config1 = (request.attributes.config1 & ~bit(position)) | (value << position);
}

void set_rate(EventRequest& request, u64 period, u64 frequency) {
    request.attributes.period = period;
    request.attributes.frequency = frequency;
    request.terms.has_rate = true;
}

constexpr u64 any = std::numeric_limits<u64>::max();
constexpr auto number_terms = std::to_array<NumberTerm>({
    {"event", 0, any, [](EventRequest& event, u64 value) { event.attributes.config = value; }},
    {"config", 0, any, [](EventRequest& event, u64 value) { event.attributes.config = value; }},
    {"config1", 0, any, [](EventRequest& event, u64 value) { event.attributes.config1 = value; }},
    {"config2", 0, any, [](EventRequest& event, u64 value) { event.attributes.config2 = value; }},
    {"long", 0, 1, [](EventRequest& event, u64 value) { set_config1_bit(event, 0, value); }, true},
    {"rdpmc", 0, 1, [](EventRequest& event, u64 value) { set_config1_bit(event, 1, value); }, true},
    {"period", 0, low_mask(63), [](EventRequest& event, u64 value) { set_rate(event, value, 0); }},
    {"freq", 0, any, [](EventRequest& event, u64 value) { set_rate(event, 0, value); }},
    {"time", 0, 1, [](EventRequest& event, u64 value) { event.terms.time = value != 0; }},
    {"inherit", 0, 1, [](EventRequest& event, u64 value) { event.terms.inherit = value != 0; }},
    {"no-inherit", 0, 1, [](EventRequest& event, u64 value) { event.terms.inherit = value == 0; }},
    {"overwrite", 0, 1, [](EventRequest& event, u64 value) { event.terms.overwrite = value != 0; }},
    {"no-overwrite", 0, 1, [](EventRequest& event, u64 value) { event.terms.overwrite = value == 0; }},
    {"stack-size", 1, most_stack_bytes,
     [](EventRequest& event, u64 value) { event.terms.stack_bytes = stack_bytes_for(value); }},
    {"max-stack", 1, most_frames,
     [](EventRequest& event, u64 value) { event.terms.max_stack = static_cast<u16>(value); }},
});

/// These are perf's remaining terms, each with the reason why it is refused.
constexpr auto refused_terms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"branch_type", "no modelled PMU records branches"},
    {"aux-output", "no modelled PMU has an AUX area"},
    {"aux-sample-size", "no modelled PMU has an AUX area"},
    {"percore", "each modelled core has one thread, so there is nothing to sum; use --per-core"},
    {"metric-id", "pmusim has no metric expressions"},
    {"nr", "only 'perf trace' stops after so many events"},
});

std::string_view without_quotes(std::string_view text) {
    const bool is_quoted = text.size() >= 2 && text.starts_with('\'') && text.ends_with('\'');
    return is_quoted ? text.substr(1, text.size() - 2) : text;
}

void apply_number(const NumberTerm& row, std::string_view text, const PmuDescription& pmu,
                  EventRequest& request) {
    if (row.is_pmuv3_format && pmu.architecture != PmuArchitecture::pmuv3) {
        throw Error("the event '{}' has the term '{}', but {} cannot {}", request.name, row.key, pmu.name,
                    row.key == "long" ? "chain counters" : "open a counter to user mode");
    }
    const std::optional<u64> value = parse_number(text);
    if (!value || *value < row.least || *value > row.most) {
        throw Error("in the event '{}', {} takes a number from {} to {}, not '{}'", request.name, row.key,
                    row.least, row.most, text);
    }
    row.apply(request, *value);
}

[[noreturn]] void reject_unknown_term(std::string_view term, const PmuDescription& pmu,
                                      const EventRequest& request) {
    std::vector<std::string_view> keys = {"name", "call-graph"};
    for (const NumberTerm& row : number_terms) {
        if (!row.is_pmuv3_format || pmu.architecture == PmuArchitecture::pmuv3) {
            keys.push_back(row.key);
        }
    }
    throw Error("the event '{}' has the term '{}'; there are {}", request.name, term, fmt::join(keys, ", "));
}

}  // namespace

CallGraph parse_call_graph(std::string_view text) {
    using Mode = CallGraph::Mode;
    const std::size_t comma = text.find(',');
    const std::string_view mode = text.substr(0, comma);
    if (mode == "lbr") {
        throw Error("the call graph 'lbr' needs Intel's branch records; there are exact, fp and dwarf");
    }
    if (mode != "exact" && mode != "fp" && mode != "dwarf") {
        throw Error("a call graph is exact, fp or dwarf[,SIZE], not '{}'", text);
    }
    const Mode walk = mode == "fp" ? Mode::frame_pointers : Mode::exact;
    CallGraph graph{mode == "dwarf" ? Mode::dwarf : walk};
    if (comma == std::string_view::npos) {
        return graph;
    }
    const u64 size = parse_number(text.substr(comma + 1)).value_or(0);
    if (graph.mode == Mode::dwarf) {
        if (size == 0 || size > most_stack_bytes) {
            throw Error("in the call graph '{}', the copy of the stack must have from 1 to {} bytes", text,
                        most_stack_bytes);
        }
        graph.stack_bytes = stack_bytes_for(size);
    } else if (size == 0) {
        throw Error("in the call graph '{}', the comma must be followed by a number of frames", text);
    } else {
        graph.max_stack = static_cast<u16>(std::min(size, most_frames));
    }
    return graph;
}

bool apply_term(std::string_view term, const PmuDescription& pmu, EventRequest& request) {
    const std::size_t equals = term.find('=');
    const bool has_value = equals != std::string_view::npos;
    const std::string_view key = term.substr(0, equals);
    const std::string_view text = has_value ? without_quotes(term.substr(equals + 1)) : "1";
    for (const auto& [refused, reason] : refused_terms) {
        if (key == refused) {
            throw Error("the event '{}' has the term '{}', which is not offered: {}", request.name, key,
                        reason);
        }
    }
    if (const auto* row = std::ranges::find(number_terms, key, &NumberTerm::key); row != number_terms.end()) {
        apply_number(*row, text, pmu, request);
    } else if (!has_value) {
        return false;
    } else if (key == "name" && !text.empty()) {
        request.name = text;
    } else if (key == "call-graph") {
        request.terms.call_graph = text == "no" ? CallGraph() : parse_call_graph(text);
    } else {
        reject_unknown_term(term, pmu, request);
    }
    return true;
}

}  // namespace pmusim
