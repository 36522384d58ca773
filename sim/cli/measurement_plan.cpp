#include "sim/cli/measurement_plan.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/split.hpp>

#include "base/error.hpp"
#include "host/numbers.hpp"
#include "sim/cli/run_plan.hpp"
#include "sim/config/event_parser.hpp"

namespace pmusim {
namespace {

/// By default stat counts these events, after task-clock, or after cpu-clock if it watches CPUs.
constexpr std::string_view default_counted_events =
    "context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses";

std::vector<EventRequest> read_events(const CommandLine& line, const CoreDescription& core,
                                      std::string_view defaults) {
    std::vector<EventRequest> events;
    for (const std::string& list : line.has("event") ? line.all("event") : Arguments{std::string(defaults)}) {
        parse_events(list, core, events);
    }
    return events;
}

/// Parses -m, which is a number of pages or a size that ends in B, K, M or G. Like perf, it rounds up to a
/// power of two.
u64 read_ring_bytes(const CommandLine& line, u64 default_pages) {
    constexpr u64 most_bytes = bit(28);
    constexpr std::string_view units = "BKMG";
    constexpr unsigned bits_per_unit = 10;
    const std::string text = line.text("mmap-pages").value_or(std::to_string(default_pages));
    const std::size_t unit = text.empty() ? std::string_view::npos : units.find(text.back());
    const bool in_pages = unit == std::string_view::npos;
    const u64 unit_bytes = in_pages ? page_size : bit(unit * bits_per_unit);
    const u64 amount =
        parse_number(std::string_view(text).substr(0, text.size() - (in_pages ? 0 : 1))).value_or(0);
    if (amount == 0 || amount > most_bytes / unit_bytes) {
        throw Error("-m takes from 1 to {} pages, or a size such as 512K, not '{}'", most_bytes / page_size,
                    text);
    }
    return std::bit_ceil(std::max(amount * unit_bytes, page_size));
}

u64 read_frequency(const CommandLine& line, const Machine& machine) {
    const u64 limit = machine.kernel.perf.max_sample_rate;
    if (line.text("freq") == "max") {
        return limit;
    }
    // The default rate is clamped to the limit. A rate that the user gives is not, so that the kernel can
    // refuse it.
    return line.number("freq", {1, low_mask(32)}).value_or(std::min(machine.tool.frequency, limit));
}

/// Returns the CPUs that -a or -C selects, or none if neither is given. -C takes a list such as 0,2-3.
std::vector<unsigned> read_cpus(const CommandLine& line, const Machine& machine) {
    const unsigned count = machine.board.cpus;
    if (!line.has("cpu") && !line.has("all-cpus")) {
        return {};
    }
    const std::string text = line.text("cpu").value_or(fmt::format("0-{}", count - 1));
    std::vector<std::string> ranges;
    boost::split(ranges, text, [](char letter) { return letter == ','; });
    std::set<unsigned> cpus;
    for (const std::string_view range : ranges) {
        const std::size_t dash = range.find('-');
        const std::optional<u64> first = parse_number(range.substr(0, dash));
        const std::optional<u64> last =
            dash == std::string_view::npos ? first : parse_number(range.substr(dash + 1));
        if (!first || !last || *first > *last || *last >= count) {
            throw Error("-C takes a list such as 0,2-3 of the CPUs of {}, which are 0 to {}, not '{}'",
                        machine.choice.board, count - 1, text);
        }
        for (unsigned cpu = *first; cpu <= *last; ++cpu) {
            cpus.insert(cpu);
        }
    }
    return {cpus.begin(), cpus.end()};
}

bool wants_call_chains(const CommandLine& line) {
    if (const std::string method = line.text("call-graph").value_or("fp"); method != "fp") {
        throw Error(
            "--call-graph takes only fp, not '{}'; it gives whole stacks however the program was built",
            method);
    }
    return line.has("call-chains") || line.has("call-graph");
}

RunPlan plan_measurement(const CommandLine& line) {
    RunPlan plan = plan_run(line);
    plan.measurement.cpus = read_cpus(line, plan.machine);
    plan.measurement.inherit = !line.has("no-inherit");
    return plan;
}

}  // namespace

OptionGroup target_options() {
    return {"What to watch (default: the program, with its threads and children)",
            {{"all-cpus,a", nullptr, "every CPU, whatever it runs"},
             {"cpu,C", "LIST", "only these CPUs, as in 0,2-3"},
             {"no-inherit,i", nullptr, "only the program's first thread"}}};
}

OptionGroup counting_options() {
    return {"Counting",
            {{"event,e", "EVENTS", "what to count, in perf's syntax; see 'pmusim list events'"},
             {"field-separator,x", "SEP", "print one line of fields for each event"},
             {"interval-print,I", "MS", "print what was counted in every MS simulated milliseconds"},
             {"truth", nullptr, "show each event's true count, and perf's error"}}};
}

OptionGroup sampling_options() {
    return {
        "Sampling",
        {{"event,e", "EVENTS", "what to sample (default: cycles)"},
         {"freq,F", "HZ|max", "samples a second (default: that of the kernel's perf)"},
         {"count,c", "N", "take a sample every N events instead"},
         {"call-chains,g", nullptr, "record the calls that led to each sample; it needs no frame pointers"},
         {"call-graph", "fp", "the same as -g"},
         {"truth", nullptr, "show the true profile beside the sampled one, and the skid"},
         {"mmap-pages,m", "PAGES", "the size of each CPU's ring buffer"},
         {"output,o", "FILE", "where to write the recording (default: perf.data); - is standard output"},
         {"no-buildid-cache,N", nullptr, "keep the programs and the modelled kernel out of perf's cache"}}};
}

RunPlan plan_stat(const CommandLine& line) {
    constexpr Nanoseconds millisecond = 1'000'000;
    RunPlan plan = plan_measurement(line);
    const std::string_view clock = plan.measurement.cpus.empty() ? "task-clock" : "cpu-clock";
    plan.measurement.events =
        read_events(line, plan.machine.core, fmt::format("{},{}", clock, default_counted_events));
    if (const std::optional<u64> interval = line.number("interval-print", {1, low_mask(32)})) {
        plan.measurement.interval = *interval * millisecond;
    }
    for (const EventRequest& event : plan.measurement.events) {
        if (event.attributes.samples()) {
            throw Error("the event '{}' has a period or a frequency, which is for 'pmusim record'",
                        event.name);
        }
    }
    return plan;
}

RunPlan plan_record(const CommandLine& line) {
    if (line.has("freq") && line.has("count")) {
        throw Error(
            "-F and -c cannot go together: sample either so many times a second or every so many events");
    }
    RunPlan plan = plan_measurement(line);
    plan.measurement.events = read_events(line, plan.machine.core, "cycles");
    plan.measurement.ring_bytes = read_ring_bytes(line, plan.machine.tool.pages);
    for (EventRequest& event : plan.measurement.events) {
        EventAttributes& attributes = event.attributes;
        attributes.sample_type |= wants_call_chains(line) ? u64{PERF_SAMPLE_CALLCHAIN} : 0;
        if (!attributes.samples()) {
            attributes.period = line.number("count", {1, low_mask(62)}).value_or(0);
            attributes.frequency = attributes.period == 0 ? read_frequency(line, plan.machine) : 0;
        } else if (attributes.period != 0 && attributes.frequency != 0) {
            throw Error("the event '{}' has both a period and a frequency", event.name);
        }
    }
    return plan;
}

}  // namespace pmusim
