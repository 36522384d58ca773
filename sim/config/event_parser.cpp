#include "sim/config/event_parser.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>

#include "base/error.hpp"
#include "host/numbers.hpp"
#include "sim/config/event_names.hpp"
#include "sim/config/suggestion.hpp"

namespace pmusim {
namespace {

using Type = EventAttributes::Type;

constexpr std::size_t most_events = 256;

/// Throws if `typed` is a kind of event that perf has and pmusim lacks, so that it is not called a
/// misspelling.
void reject_missing_kinds(std::string_view typed) {
    constexpr std::array<std::string_view, 8> missing = {
        "alignment-faults", "emulation-faults", "dummy",     "bpf-output",
        "cgroup-switches",  "duration_time",    "user_time", "system_time"};
    constexpr std::string_view perf_modifiers = "ukhpPGHSDIWeb";
    const std::string_view head = typed.substr(0, typed.find_first_of(":/"));
    const std::string_view rest = typed.substr(head.size());
    if (std::ranges::count(missing, head) != 0) {
        throw Error("perf has the event '{}', but pmusim does not; see 'pmusim list events'", head);
    }
    if (head == "mem" && rest.starts_with(':')) {
        throw Error("'{}' is a hardware breakpoint, and pmusim has no breakpoint events", typed);
    }
    const bool names_a_subsystem =
        rest.starts_with(':') && rest.find_first_not_of(perf_modifiers, 1) != std::string_view::npos;
    if (names_a_subsystem || head == "tracepoint" || head == "kprobe" || head == "uprobe") {
        throw Error(
            "'{}' names a tracepoint or a probe, and the modelled kernel has no tracepoints; see "
            "'pmusim list events', or run a real kernel with 'pmusim boot'",
            typed);
    }
}

/// Splits at the commas that are outside braces and slashes.
std::vector<std::string_view> split_list(std::string_view list) {
    std::vector<std::string_view> items;
    int depth = 0;
    bool in_terms = false;
    std::size_t start = 0;
    for (std::size_t position = 0; position <= list.size(); ++position) {
        const char letter = position < list.size() ? list[position] : ',';
        depth += (letter == '{' ? 1 : 0) - (letter == '}' ? 1 : 0);
        in_terms = in_terms != (letter == '/');
        if (depth > 1) {
            throw Error("the events '{}' have a group inside a group", list);
        }
        if (letter == ',' && depth == 0 && !in_terms) {
            std::string_view item = list.substr(start, position - start);
            item.remove_prefix(std::min(item.size(), item.find_first_not_of(' ')));
            item = item.substr(0, item.find_last_not_of(' ') + 1);
            if (item.empty()) {
                throw Error("the list '{}' has an empty place where an event should be", list);
            }
            items.push_back(item);
            start = position + 1;
        }
    }
    if (depth != 0 || in_terms) {
        // The length of a breakpoint, as in mem:0x1000/8, follows a lone slash.
        if (const std::string_view last = list.substr(start); last.starts_with("mem:")) {
            reject_missing_kinds(last);
        }
        throw Error("the events '{}' have a {} without its partner", list, in_terms ? "slash" : "brace");
    }
    return items;
}

/// Models perf's get_event_modifier. The first `u` or `k` excludes every other level, the hypervisor's too. A
/// later one, such as the group's after the member's, adds its level.
void apply_modifiers(std::string_view modifiers, std::string_view typed, EventAttributes& attributes) {
    if (const std::size_t unknown = modifiers.find_first_not_of("ukD"); unknown != std::string_view::npos) {
        throw Error("the event '{}' has the modifier '{}'; there are u (user), k (kernel) and D (pinned)",
                    typed, modifiers[unknown]);
    }
    const auto has = [&](char letter) { return modifiers.find(letter) != std::string_view::npos; };
    if (has('u') || has('k')) {
        const Levels named = attributes.exclude_hypervisor ? attributes.levels : Levels{false, false};
        attributes.levels = {named.user || has('u'), named.kernel || has('k')};
        attributes.exclude_hypervisor = true;
    }
    attributes.pinned = attributes.pinned || has('D');
}

std::optional<EventAttributes> look_up_event(std::string_view name, const CoreDescription& core) {
    if (const std::optional<GenericEvent> generic = find_generic_event(name)) {
        return EventAttributes{generic->first, generic->second};
    }
    for (const PmuEvent& event : core.pmu.events) {
        if (boost::iequals(event.name, name)) {
            return EventAttributes{Type::raw, event.code};
        }
    }
    if (name.starts_with('r')) {
        if (const std::optional<u64> code = parse_digits(name.substr(name.starts_with("r0x") ? 3 : 1), 16)) {
            return EventAttributes{Type::raw, *code};
        }
    }
    return std::nullopt;
}

/// `typed` is the whole event, of which `name` is a part.
EventAttributes find_event(std::string_view name, std::string_view typed, const CoreDescription& core) {
    if (const std::optional<EventAttributes> event = look_up_event(name, core)) {
        return *event;
    }
    reject_missing_kinds(typed);
    std::vector<std::string> known = generic_event_names();
    for (const PmuEvent& event : core.pmu.events) {
        known.push_back(event.name);
    }
    throw Error("there is no event '{}'{}; see 'pmusim list events'", name, suggestion(name, known));
}

void apply_term(std::string_view term, const CoreDescription& core, EventRequest& request) {
    EventAttributes& attributes = request.attributes;
    if (term == "long" || term == "long=1" || term == "long=0") {
        if (core.pmu.architecture != PmuArchitecture::pmuv3) {
            throw Error("the event '{}' has the term 'long', but {} cannot chain counters", request.name,
                        core.pmu.name);
        }
        attributes.config1 = term == "long=0" ? 0 : EventAttributes::config1_long;
        return;
    }
    const std::size_t equals = term.find('=');
    if (equals == std::string_view::npos) {
        const EventAttributes named = find_event(term, term, core);
        attributes.type = named.type;
        attributes.config = named.config;
        return;
    }
    const std::string_view key = term.substr(0, equals);
    const std::string_view text = term.substr(equals + 1);
    const std::optional<u64> value = parse_number(text);
    if (key == "name") {
        request.name = text;
    } else if (value && (key == "event" || key == "config")) {
        attributes.config = *value;
    } else if (value && key == "period" && *value < bit(63)) {
        attributes.period = *value;
    } else if (value && key == "freq") {
        attributes.frequency = *value;
    } else {
        throw Error(
            "the event '{}' has the term '{}'; there are event=N, config=N, period=N, freq=N and name=TEXT{}",
            request.name, term, core.pmu.architecture == PmuArchitecture::pmuv3 ? ", and long" : "");
    }
}

EventRequest parse_event(std::string_view typed, const CoreDescription& core) {
    EventRequest request{.name = std::string(typed)};
    const std::size_t open = typed.find('/');
    std::size_t end = std::min(typed.find(':'), typed.size());
    if (open == std::string_view::npos) {
        request.attributes = find_event(typed.substr(0, end), typed, core);
    } else {
        // Between the slashes are the terms of the PMU, or those of a named event.
        const std::string_view head = typed.substr(0, open);
        if (head == core.pmu.name) {
            request.attributes.type = Type::raw;
        } else if (const std::optional<EventAttributes> named = look_up_event(head, core)) {
            request.attributes = *named;
        } else {
            reject_missing_kinds(typed);
            throw Error("there is no PMU '{}'; this board's is {}", head, core.pmu.name);
        }
        end = typed.find('/', open + 1);
        for (const std::string_view term : split_list(typed.substr(open + 1, end - open - 1))) {
            apply_term(term, core, request);
        }
    }
    std::string_view modifiers = typed.substr(std::min(end + 1, typed.size()));
    modifiers.remove_prefix(open != std::string_view::npos && modifiers.starts_with(':') ? 1 : 0);
    apply_modifiers(modifiers, typed, request.attributes);
    return request;
}

void parse_group(std::string_view typed, const CoreDescription& core, std::vector<EventRequest>& events) {
    const std::size_t close = typed.find('}');
    std::string_view modifiers = typed.substr(close + 1);
    modifiers.remove_prefix(modifiers.starts_with(':') ? 1 : 0);
    const auto leader = static_cast<u32>(events.size());
    for (const std::string_view member : split_list(typed.substr(1, close - 1))) {
        EventRequest request = parse_event(member, core);
        const bool pinned_itself = request.attributes.pinned;
        apply_modifiers(modifiers, typed, request.attributes);
        if (events.size() != leader) {
            request.attributes.pinned = pinned_itself;  // a group is pinned through its leader
        }
        request.leader = leader;
        events.push_back(request);
    }
}

}  // namespace

void parse_events(std::string_view list, const CoreDescription& core, std::vector<EventRequest>& events) {
    for (const std::string_view item : split_list(list)) {
        if (item.starts_with('{')) {
            parse_group(item, core, events);
        } else {
            events.push_back(parse_event(item, core));
            events.back().leader = events.size() - 1;
        }
    }
    if (events.size() > most_events) {
        throw Error("there are {} events, and pmusim takes at most {}", events.size(), most_events);
    }
}

}  // namespace pmusim
