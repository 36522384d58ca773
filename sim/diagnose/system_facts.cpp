// This file makes the subject "system", which is all that text and a device tree say about the board.

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "sim/diagnose/count_kinds.hpp"
#include "sim/diagnose/facts.hpp"

namespace pmusim::diagnose {
namespace {

using Number = Facts::Number;

/// These are the names of the facts that hold the last line of each Message::Kind, in its order.
constexpr std::array message_names = {"not_permitted",
                                      "event_not_supported",
                                      "sampling_not_supported",
                                      "fell_back_on_clock",
                                      "frequency_limited",
                                      "lost_records",
                                      "wrote_samples",
                                      "no_samples",
                                      "pmu_enabled",
                                      "pmu_missing",
                                      "pmu_without_interrupts",
                                      "pmu_interrupt_refused",
                                      "affinity_guessed",
                                      "interrupt_disabled",
                                      "rate_lowered"};
static_assert(message_names.size() == static_cast<std::size_t>(Message::Kind::rate_lowered) + 1);

/// A GIC's lines below this, and those of a Raspberry Pi's local controller, belong to one CPU each.
constexpr unsigned first_shared_line = 32;

u64 total_of(const InterruptRow& row) {
    return std::accumulate(row.counts.begin(), row.counts.end(), u64{0});
}

bool is_about_pmu(const Message& message, const std::set<std::string>& pmu_labels) {
    const auto names = [&](const char* part) { return message.subject.find(part) != std::string::npos; };
    return names("pmu") || names("perf") ||
           (message.number && pmu_labels.contains(std::to_string(*message.number)));
}

void add_messages(const Observations& observations, Facts& facts) {
    std::set<std::string> pmu_labels;
    for (const InterruptTable& table : observations.interrupts) {
        for (const InterruptRow& row : table.rows) {
            if (row.is_pmu) {
                pmu_labels.insert(row.label);
            }
        }
    }
    std::array<Message, message_names.size()> last{};
    const auto note = [&](const std::vector<Message>& messages) {
        for (const Message& message : messages) {
            if (message.kind != Message::Kind::interrupt_disabled || is_about_pmu(message, pmu_labels)) {
                last.at(static_cast<std::size_t>(message.kind)) = message;
            }
        }
    };
    note(observations.messages);
    for (const ProbeRun& run : observations.probe) {
        note(run.messages);
    }
    for (std::size_t kind = 0; kind < last.size(); ++kind) {
        facts.text(message_names.at(kind), last.at(kind).line);
        facts.amount(fmt::format("{}_number", message_names.at(kind)), last.at(kind).number);
    }
    const std::string& refused =
        last.at(static_cast<std::size_t>(Message::Kind::event_not_supported)).subject;
    facts.flag("cycles_refused",
               kind_of({.event = refused.substr(0, refused.find(':'))}) == CountKind::cycles);
    facts.flag("whole_boot_log", observations.has_whole_boot_log);
    facts.flag("ran_perf_record", std::ranges::any_of(observations.commands, [](const std::string& command) {
                   const auto has = [&](const char* part) { return command.find(part) != std::string::npos; };
                   return (has(" record") || has(" top")) && !has("-clock");
               }));
}

void add_settings(const Observations& observations, Facts& facts) {
    const auto sysctl = [&](const char* name) {
        const auto found = observations.sysctls.find(name);
        return found == observations.sysctls.end() ? Number() : found->second;
    };
    facts.amount("paranoid", sysctl("perf_event_paranoid"));
    facts.amount("max_sample_rate", sysctl("perf_event_max_sample_rate"));
    facts.flag("is_root", observations.is_root.value_or(false));
    facts.amount("sysfs_pmus", observations.sysfs_pmus ? Number(observations.sysfs_pmus->size()) : Number());
    facts.amount("cpus", observations.cpus.size());
    facts.amount("kinds_of_core", kinds_of_core(observations));
    CpuSet covered;
    for (const SysfsPmu& pmu : observations.sysfs_pmus.value_or(std::vector<SysfsPmu>())) {
        covered.insert(pmu.cpus.begin(), pmu.cpus.end());
    }
    facts.cpus("cpus_with_pmu", covered);

    bool counted = false;
    for (const StatRun& run : observations.stats) {
        counted |= std::ranges::any_of(
            run.counts, [](const Count& count) { return count.value > 0 && is_hardware(kind_of(count)); });
    }
    bool sampled = false;
    bool sampled_nothing = false;
    for (const Recording& recording : observations.recordings) {
        for (const RecordedEvent& event : recording.events) {
            sampled |= event.kind == EventKind::cycles && event.records.samples > 0;
            sampled_nothing |= event.kind == EventKind::cycles && recording.records.samples == 0;
        }
    }
    facts.flag("hardware_counted", counted || sampled);
    facts.flag("recording_is_empty", sampled_nothing);
    facts.flag("is_probe", !observations.probe.empty());
}

void add_interrupts(const Observations& observations, Facts& facts) {
    std::vector<u64> totals;
    std::vector<const InterruptRow*> rows;
    for (const InterruptTable& table : observations.interrupts) {
        std::vector<const InterruptRow*> of_pmu;
        u64 total = 0;
        for (const InterruptRow& row : table.rows) {
            if (row.is_pmu) {
                of_pmu.push_back(&row);
                total += total_of(row);
            }
        }
        if (!of_pmu.empty()) {
            totals.push_back(total);
            rows = std::move(of_pmu);
        }
    }
    facts.amount("pmu_lines", rows.size());
    facts.amount("pmu_interrupts", totals.empty() ? Number() : totals.back());
    facts.amount("pmu_interrupt_growth", totals.size() > 1 && totals.back() >= totals.front()
                                             ? totals.back() - totals.front()
                                             : Number());
    // Linux disables a line when nearly all of 100,000 interrupts went unhandled, and it then counts no more.
    const auto stuck = std::ranges::find_if(rows, [](const InterruptRow* row) {
        return total_of(*row) >= 100'000 && total_of(*row) % 100'000 <= 2;
    });
    facts.text("stuck_line", stuck == rows.end() ? "" : (*stuck)->label);
    facts.amount("stuck_count", stuck == rows.end() ? Number() : total_of(**stuck));
    const InterruptRow only = rows.size() == 1 ? *rows.front() : InterruptRow();
    const auto busy_columns = std::ranges::count_if(only.counts, [](u64 count) { return count > 0; });
    facts.amount("interrupt_columns", only.counts.size());
    facts.flag("one_shared_line",
               only.counts.size() > 1 && busy_columns <= 1 && only.line.value_or(0) >= first_shared_line);
}

/// Judges each enabled node against the CPUs that it stands for.
void add_tree_lines(const DeviceTree& tree, const std::vector<const PmuNode*>& nodes, Facts& facts) {
    const PmuNode none;
    const auto first_where = [&](const auto& test) -> const PmuNode& {
        const auto found = std::ranges::find_if(nodes, [&](const PmuNode* node) { return test(*node); });
        return found == nodes.end() ? none : **found;
    };
    const auto shared_lines = [](const PmuNode& node) {
        std::vector<unsigned> lines;
        for (const PmuNode::Interrupt& interrupt : node.interrupts) {
            if (!interrupt.is_per_cpu) {
                lines.push_back(interrupt.line);
            }
        }
        return lines;
    };
    const auto cpus_of = [&](const PmuNode& node) {
        return node.affinity.empty() && nodes.size() == 1 ? tree.cpus.size() : node.affinity.size();
    };
    const auto describe = [&](const std::string& name, const PmuNode& node) {
        facts.text(name, node.path);
        facts.text(name + "_lines", fmt::format("{}", fmt::join(shared_lines(node), ", ")));
        facts.amount(name + "_cpus", cpus_of(node));
    };
    describe("node_without_lines", first_where([](const PmuNode& node) { return node.interrupts.empty(); }));
    describe("node_with_one_line", first_where([&](const PmuNode& node) {
                 const std::vector<unsigned> lines = shared_lines(node);
                 return std::set(lines.begin(), lines.end()).size() == 1 && cpus_of(node) > 1;
             }));
    describe("node_with_few_lines", first_where([&](const PmuNode& node) {
                 const std::vector<unsigned> lines = shared_lines(node);
                 const std::size_t distinct = std::set(lines.begin(), lines.end()).size();
                 return distinct > 1 && distinct < cpus_of(node);
             }));
    describe("node_out_of_order", first_where([&](const PmuNode& node) {
                 const std::vector<unsigned> lines = shared_lines(node);
                 std::map<unsigned, unsigned> by_cpu;
                 for (unsigned index = 0; index < lines.size(); ++index) {
                     by_cpu[index < node.affinity.size() ? node.affinity[index] : index] = lines[index];
                 }
                 return !std::ranges::is_sorted(by_cpu, {}, [](const auto& entry) { return entry.second; });
             }));
    const std::vector<unsigned> lines = shared_lines(nodes.empty() ? none : *nodes.front());
    facts.amount("first_tree_line", lines.empty() ? Number() : lines.front());
    facts.text("other_user", tree.other_users.empty() ? "" : tree.other_users.begin()->second);
    facts.amount("other_users_line", tree.other_users.empty() ? Number() : tree.other_users.begin()->first);
}

void add_tree(const Observations& observations, Facts& facts) {
    const DeviceTree none;
    const DeviceTree& tree = observations.tree ? *observations.tree : none;
    std::vector<const PmuNode*> nodes;
    std::string disabled;
    for (const PmuNode& node : tree.pmus) {
        if (node.is_enabled) {
            nodes.push_back(&node);
        } else {
            disabled = node.path;
        }
    }
    facts.text("tree_compatible", fmt::format("{}", fmt::join(tree.compatible, " ")));
    facts.text("tree_cpu", tree.cpus.empty() ? "" : tree.cpus.front());
    facts.amount("tree_pmus", known_if(tree.is_whole || !tree.pmus.empty(), nodes.size()));
    facts.text("disabled_node", disabled);
    facts.flag("secure_access", std::ranges::any_of(nodes, &PmuNode::has_secure_access));
    add_tree_lines(tree, nodes, facts);
}

}  // namespace

void add_system_subjects(const Observations& observations, std::vector<Subject>& subjects) {
    Facts facts;
    add_platform_facts(facts, observations.architecture, observations.kernel_release);
    add_messages(observations, facts);
    add_settings(observations, facts);
    add_interrupts(observations, facts);
    add_tree(observations, facts);
    subjects.push_back({"system", std::move(facts)});
}

}  // namespace pmusim::diagnose
