// This file makes the subject "stat", which is one output of perf stat.

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "sim/diagnose/count_kinds.hpp"
#include "sim/diagnose/facts.hpp"

namespace pmusim::diagnose {
namespace {

using Number = Facts::Number;

/// This is all the rows of one name, over the CPUs and intervals.
struct Total {
    const Count* first = nullptr;
    CountKind kind = CountKind::other;
    bool is_counted = false;
    bool is_supported = false;
    double value = 0;
    double share_sum = 0;
    std::size_t rows = 0;

    double share() const { return share_sum / static_cast<double>(rows); }
};

/// With -I or -A, a task's idle intervals and CPUs are not counted, which says nothing about its events.
std::vector<Total> totals_of(const StatRun& run) {
    std::vector<Total> totals;
    std::map<std::string, std::size_t> places;
    for (const Count& count : run.counts) {
        const auto [place, is_new] = places.emplace(count.name, totals.size());
        Total& total = is_new ? totals.emplace_back(Total{&count, kind_of(count)}) : totals[place->second];
        total.is_supported |= count.status != Count::Status::not_supported;
        if (count.status == Count::Status::counted) {
            total.is_counted = true;
            total.value += count.value;
            total.share_sum += count.running_share.value_or(1);
            ++total.rows;
        }
    }
    return totals;
}

class StatFacts {
public:
    StatFacts(const StatRun& run, const Observations& observations)
        : run_(run), observations_(observations), totals_(totals_of(run)) {
        std::ranges::copy_if(totals_, std::back_inserter(hardware_),
                             [](const Total& total) { return is_hardware(total.kind); });
        add_platform_facts(facts_, observations.architecture, observations.kernel_release);
        facts_.flag("system_wide", run.is_system_wide);
        facts_.amount("kinds_of_core", kinds_of_core(observations));
        facts_.flag("kernel_has_pmu", kernel_has_pmu(observations));
        add_statuses();
        add_shares();
        add_cycles();
    }

    Facts take() { return std::move(facts_); }

private:
    /// Sets a fact to the number of hardware events that pass the test, and another to their names.
    template <typename Test>
    std::size_t list(const std::string& name, const Test& test) {
        std::vector<std::string_view> names;
        for (const Total& total : hardware_) {
            if (test(total)) {
                names.emplace_back(total.first->name);
            }
        }
        facts_.amount(name, names.size());
        facts_.text(name + "_names", fmt::format("{}", fmt::join(names, ", ")));
        return names.size();
    }

    Number value_of(CountKind kind) const {
        const auto is_wanted = [&](const Total& total) { return total.kind == kind && total.is_counted; };
        const auto found = std::ranges::find_if(totals_, is_wanted);
        return found == totals_.end() ? Number() : found->value;
    }

    void add_statuses() {
        const auto always_happens = [](const Total& total) { return total.kind <= CountKind::branches; };
        list("supported", [](const Total& total) { return total.is_supported; });
        list("unsupported", [](const Total& total) { return !total.is_supported; });
        list("basic_unsupported", [&](const Total& total) {
            return !total.is_supported && total.kind <= CountKind::instructions;
        });
        list("counted", [](const Total& total) { return total.is_counted; });
        list("not_counted", [](const Total& total) { return total.is_supported && !total.is_counted; });
        list("nonzero", [](const Total& total) { return total.value != 0; });
        list("nonzero_beside_cycles",
             [](const Total& total) { return total.value != 0 && total.kind != CountKind::cycles; });
        list("basic_zero", [&](const Total& total) {
            return total.is_counted && total.value == 0 && always_happens(total);
        });
        list("impossible", [](const Total& total) { return total.value < 0 || total.value > 0x1p62; });
        // A cleared counter is read as one that has run to the end of its period, which is half its range or
        // all.
        list("counts_near_wrap", [](const Total& total) {
            constexpr double half_range = 0x1p31;
            return total.value >= half_range - 1 &&
                   std::fmod(total.value + 1024, half_range) < 0.005 * half_range;
        });
        const std::size_t user_only = list("user_only", [](const Total& total) {
            return total.first->modifiers.find('u') != std::string::npos &&
                   total.first->modifiers.find('k') == std::string::npos;
        });
        facts_.flag("all_user_only", user_only == hardware_.size());
        // Nobody restricts a clock to user mode, so perf itself added this modifier.
        facts_.flag("clock_is_user_only", std::ranges::any_of(totals_, [](const Total& total) {
                        return total.kind == CountKind::clock && total.first->modifiers == "u";
                    }));
        facts_.flag(
            "typed_user_only", std::ranges::any_of(observations_.commands, [](const std::string& command) {
                return command.find(":u") != std::string::npos || command.find("-user") != std::string::npos;
            }));
    }

    void add_shares() {
        constexpr double whole = 0.995;
        std::map<std::string, std::size_t> events_by_pmu;
        std::set<std::string> counting_pmus;
        double least = 1;
        double most = 0;
        double sum = 0;
        std::size_t shared = 0;
        for (const Total& total : hardware_) {
            events_by_pmu[total.first->pmu] += total.is_supported ? 1 : 0;
            if (total.is_counted) {
                counting_pmus.insert(total.first->pmu);
                least = std::min(least, total.share());
                most = std::max(most, total.share());
                sum += total.share();
                ++shared;
            }
        }
        std::size_t most_events = 0;
        for (const auto& [pmu, events] : events_by_pmu) {
            most_events = std::max(most_events, events);
        }
        events_by_pmu.erase("");
        facts_.amount("named_pmus", events_by_pmu.size());
        facts_.amount("events_on_a_pmu", most_events);
        list("scaled", [&](const Total& total) { return total.is_counted && total.share() < whole; });
        facts_.share("least_share", known_if(shared > 0, least));
        facts_.share("most_share", known_if(shared > 0, most));
        facts_.share("share_spread", known_if(shared > 0, most - least));
        facts_.share("time_without_counter", 1 - least);
        // Multiplexing keeps every counter busy, so the shares add up to about a whole number, and at
        // least 2.
        facts_.flag("shares_fill_counters", sum > 1.9 && std::abs(sum - std::round(sum)) < 0.05);
    }

    void add_cycles() {
        constexpr double wrap = 0x1p32;
        const Number cycles = value_of(CountKind::cycles);
        const Number instructions = value_of(CountKind::instructions);
        Number busy = ratio(value_of(CountKind::clock), 1000);
        facts_.seconds("cpu_time", busy);
        if (!busy && run_.is_system_wide && run_.elapsed_seconds) {
            busy = *run_.elapsed_seconds *
                   static_cast<double>(std::max<std::size_t>(1, observations_.cpus.size()));
        } else if (!busy && run_.user_seconds) {
            busy = *run_.user_seconds + run_.system_seconds.value_or(0);
        }
        facts_.flag("has_cpu_time", busy.has_value());
        const auto row = std::ranges::find(totals_, CountKind::cycles, &Total::kind);
        // The cycles of one privilege level, or of one of several PMUs, are only part of the time.
        const bool is_whole = row != totals_.end() &&
                              row->first->modifiers.find_first_of("uk") == std::string::npos &&
                              std::ranges::count(totals_, CountKind::cycles, &Total::kind) == 1;
        const Number seconds = known_if(is_whole, busy ? busy : run_.elapsed_seconds);
        facts_.amount("cycles", cycles);
        facts_.seconds("time", seconds);
        facts_.hertz("apparent_clock", ratio(cycles, seconds));
        facts_.amount("instructions_per_cycle", ratio(instructions, cycles));

        Number clock;
        for (const auto& [cpu, known] : observations_.cpus) {
            clock = known.clock_hz ? std::min(*known.clock_hz, clock.value_or(*known.clock_hz)) : clock;
        }
        facts_.hertz("clock", clock);
        facts_.share("share_of_clock", ratio(ratio(cycles, seconds), clock));
        Number wraps;
        if (cycles && seconds && clock) {
            const double missing = (*clock * *seconds - *cycles) / wrap;
            wraps = known_if(std::abs(missing - std::round(missing)) < 0.02, std::round(missing));
        }
        facts_.amount("missing_wraps", wraps);
    }

    const StatRun& run_;
    const Observations& observations_;
    std::vector<Total> totals_;
    std::vector<Total> hardware_;
    Facts facts_;
};

}  // namespace

CountKind kind_of(const Count& count) {
    using Names = std::vector<std::string_view>;
    static const std::vector<std::pair<CountKind, Names>> exact = {
        {CountKind::cycles, {"cycles", "cpu-cycles", "cpu_cycles", "hw-cpu-cycles", "raw-cpu-cycles"}},
        {CountKind::instructions, {"instructions", "inst_retired", "hw-instructions", "raw-inst-retired"}},
        {CountKind::branches, {"branches", "branch-instructions", "br_retired"}},
        {CountKind::clock, {"task-clock", "cpu-clock", "task-clock-msecs", "cpu-clock-msecs"}}};
    for (const auto& [kind, names] : exact) {
        if (std::ranges::count(names, count.event) > 0) {
            return kind;
        }
    }
    if (!count.pmu.empty()) {
        return is_cpu_pmu(count.pmu) ? CountKind::hardware : CountKind::other;
    }
    // A name that is not known to be a CPU's hardware event proves nothing about the PMU.
    const std::string& name = count.event;
    constexpr std::array starts = {"branch", "cache-", "bus",   "stall", "ref-", "L1-",
                                   "LLC-",   "dTLB-",  "iTLB-", "node-", "l1d_", "l1i_",
                                   "l2d_",   "br_",    "inst_", "mem_",  "raw",  "hw-"};
    const bool is_raw = name.size() > 1 && name[0] == 'r' &&
                        name.find_first_not_of("0123456789abcdefABCDEF", 1) == std::string::npos;
    const bool is_known =
        std::ranges::any_of(starts, [&](const char* start) { return name.starts_with(start); });
    return is_raw || is_known ? CountKind::hardware : CountKind::other;
}

void add_count_subjects(const Observations& observations, std::vector<Subject>& subjects) {
    constexpr std::size_t most_runs = 1000;
    for (std::size_t index = 0; index < std::min(observations.stats.size(), most_runs); ++index) {
        subjects.push_back({"stat", StatFacts(observations.stats[index], observations).take()});
    }
}

}  // namespace pmusim::diagnose
