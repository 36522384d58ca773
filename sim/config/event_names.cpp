#include "sim/config/event_names.hpp"

#include <algorithm>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

namespace pmusim {
namespace {

using Type = EventAttributes::Type;
/// A row's index is Linux's number for the item. Its first name is the canonical one, and the rest are
/// aliases.
using NameTable = std::vector<std::vector<std::string_view>>;

struct Tables {
    NameTable hardware = {{"cycles", "cpu-cycles"},
                          {"instructions"},
                          {"cache-references"},
                          {"cache-misses"},
                          {"branches", "branch-instructions"},
                          {"branch-misses"},
                          {"bus-cycles"},
                          {"stalled-cycles-frontend", "idle-cycles-frontend"},
                          {"stalled-cycles-backend", "idle-cycles-backend"},
                          {"ref-cycles"}};
    NameTable software = {{"cpu-clock"},
                          {"task-clock"},
                          {"page-faults", "faults"},
                          {"context-switches", "cs"},
                          {"cpu-migrations", "migrations"},
                          {"minor-faults"},
                          {"major-faults"},
                          {"alignment-faults"},
                          {"emulation-faults"},
                          {"dummy"},
                          {"bpf-output"},
                          {"cgroup-switches"}};
    NameTable caches = {{"L1-dcache", "l1-data", "l1-d", "l1d"},
                        {"L1-icache", "l1-instruction", "l1-i", "l1i"},
                        {"LLC", "L2"},
                        {"dTLB", "d-tlb", "data-tlb"},
                        {"iTLB", "i-tlb", "instruction-tlb"},
                        {"branch", "bpu", "btb", "bpc"},
                        {"node"}};
    /// Each row's second name is the plural, as in L1-dcache-loads.
    NameTable operations = {{"load", "loads", "read"},
                            {"store", "stores", "write"},
                            {"prefetch", "prefetches", "speculative-read", "speculative-load"}};
    NameTable results = {{"refs", "reference", "ops", "access"}, {"misses", "miss"}};
};

const Tables& tables() {
    static const Tables instance;
    return instance;
}

/// Removes one of the table's names and the hyphen after it from the front of `text`, and returns its row.
std::optional<u64> take(const NameTable& table, std::string_view& text) {
    for (std::size_t row = 0; row < table.size(); ++row) {
        for (const std::string_view name : table[row]) {
            const bool ends_there =
                text.size() == name.size() || (text.size() > name.size() + 1 && text[name.size()] == '-');
            if (ends_there && boost::istarts_with(text, name)) {
                text.remove_prefix(std::min(text.size(), name.size() + 1));
                return row;
            }
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<GenericEvent> find_generic_event(std::string_view name) {
    for (const auto& [type, table] :
         {std::pair{Type::hardware, &tables().hardware}, {Type::software, &tables().software}}) {
        std::string_view rest = name;
        if (const std::optional<u64> row = take(*table, rest); row && rest.empty()) {
            return GenericEvent{type, *row};
        }
    }
    constexpr Field operation_field{15, 8};
    constexpr Field result_field{23, 16};
    const std::optional<u64> cache = take(tables().caches, name);
    const u64 operation = take(tables().operations, name).value_or(0);
    const u64 result = take(tables().results, name).value_or(0);
    if (!cache || !name.empty()) {
        return std::nullopt;
    }
    return GenericEvent{Type::cache, *cache | operation_field.with(operation) | result_field.with(result)};
}

const std::vector<std::string>& generic_event_names() {
    static const std::vector<std::string> all = [] {
        std::vector<std::string> names;
        for (const NameTable* table : {&tables().hardware, &tables().software}) {
            for (const auto& row : *table) {
                names.emplace_back(row[0]);
            }
        }
        for (const auto& cache : tables().caches) {
            for (const auto& operation : tables().operations) {
                names.push_back(fmt::format("{}-{}", cache[0], operation[1]));
                names.push_back(fmt::format("{}-{}-misses", cache[0], operation[0]));
            }
        }
        return names;
    }();
    return all;
}

std::vector<std::string_view> spellings_of(std::string_view name) {
    const auto [type, config] = find_generic_event(name).value();
    if (type == Type::cache) {
        return {name};
    }
    std::vector<std::string_view> names =
        (type == Type::hardware ? tables().hardware : tables().software)[config];
    // perf's own name for these is the longer one.
    std::ranges::stable_sort(names, std::greater(), &std::string_view::size);
    return names;
}

ToolEvent find_tool_event(std::string_view name) {
    const auto* found = std::ranges::find(tool_event_names, name);
    return found == tool_event_names.end() ? ToolEvent::none
                                           : static_cast<ToolEvent>(found - tool_event_names.begin() + 1);
}

}  // namespace pmusim
