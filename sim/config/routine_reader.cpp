#include "sim/config/routine_reader.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "sim/config/built_in_files.hpp"

namespace pmusim {
namespace {

constexpr u64 mix_instructions = 1'000;
constexpr u64 most_cycles = 1'000'000'000;
constexpr std::string_view general_mix = "kernel.instruction_mix";

/// Maps the name of a mix to its event counts per `mix_instructions` instructions.
using Mixes = std::map<std::string, EventCounts>;

/// The events that `table` does not name keep their counts in `mix`.
EventCounts read_mix(Settings& settings, const std::string& table, EventCounts mix) {
    const auto from_user = [&](const std::string& key) {
        const auto entry = settings.entries().find(key);
        return entry != settings.entries().end() && entry->second.from_user;
    };
    for (const std::string& name : settings.children(table)) {
        const std::string key = fmt::format("{}.{}", table, name);
        const std::size_t event = settings.index_among(key, name, event_names);
        const u64 count = settings.integer(key, {0, 100 * mix_instructions});
        // A user's kernel.instruction_mix overrides the built-in named mixes.
        if (from_user(key) || !from_user(fmt::format("{}.{}", general_mix, name))) {
            mix.counts[event] = count;
        }
    }
    return mix;
}

Mixes read_mixes(Settings& settings) {
    const EventCounts general = read_mix(settings, std::string(general_mix), {});
    Mixes mixes = {{"general", general}};
    for (const std::string& name : settings.children("kernel.mixes")) {
        mixes[name] = read_mix(settings, "kernel.mixes." + name, general);
    }
    return mixes;
}

const EventCounts& choose_mix(Settings& settings, const std::string& key, const Mixes& mixes) {
    std::vector<std::string_view> names;
    for (const auto& [name, mix] : mixes) {
        names.push_back(name);
    }
    const std::string name = settings.text(key);
    return std::next(mixes.begin(), settings.index_among(key, name, names))->second;
}

std::string read_symbol(Settings& settings, const std::string& key) {
    std::string symbol = settings.text(key);
    const auto is_symbol_letter = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_';
    };
    if (symbol.empty() || !std::ranges::all_of(symbol, is_symbol_letter)) {
        settings.reject(key, "must be letters, digits and underscores");
    }
    return symbol;
}

/// Returns whether the routine may cost 0 cycles, because a cost file may include it in another routine.
bool may_be_free(Routine routine) {
    constexpr std::array parts = {Routine::idle_exit,
                                  Routine::irq_dispatch,
                                  Routine::perf_switch,
                                  Routine::perf_counter,
                                  Routine::perf_inherit,
                                  Routine::path_lookup,
                                  Routine::wake_up,
                                  Routine::pick_next_task,
                                  Routine::idle_balance,
                                  Routine::copy_address_space,
                                  Routine::free_address_space,
                                  Routine::perf_callchain,
                                  Routine::perf_user_frame,
                                  Routine::perf_register,
                                  Routine::perf_copy_stack};
    return std::ranges::count(parts, routine) != 0;
}

RoutineSettings read_routine(Settings& settings, Routine which, const Mixes& mixes) {
    constexpr u64 percent = 100;
    const std::string table =
        fmt::format("kernel.routines.{}.", routine_names[static_cast<std::size_t>(which)]);
    RoutineSettings routine{.symbol = read_symbol(settings, table + "symbol")};
    const u64 instructions = settings.integer(table + "instructions", {0, most_cycles});
    const u64 least_cycles = may_be_free(which) && instructions == 0 ? 0 : 1;
    const u64 cycles = settings.integer(table + "cycles", {least_cycles, most_cycles});
    routine.cold_cycles = settings.integer(table + "cold_cycles", {0, most_cycles});
    // The core may charge an emulated instruction without entering the kernel model, so that cost is fixed.
    if (which != Routine::emulate_float) {
        routine.varying_cycles =
            cycles * settings.integer(table + "spread_percent", {0, percent - 1}) / percent;
    }

    const EventCounts& mix = choose_mix(settings, table + "mix", mixes);
    for (std::size_t event = 0; event < event_count; ++event) {
        const u64 count = (instructions * mix.counts[event] + mix_instructions / 2) / mix_instructions;
        // A routine that has been made shorter than its mix allows cannot stall for longer than it runs.
        const bool counts_cycles = event < static_cast<std::size_t>(Event::instructions);
        routine.cost.counts[event] = counts_cycles ? std::min(count, cycles) : count;
    }
    routine.cost[Event::instructions] = instructions;
    routine.cost[Event::cycles] = cycles;

    routine.interruptible = settings.choice<bool>(table + "interrupts", {"masked", "open"});
    if (routine.interruptible && !may_be_interrupted(which)) {
        settings.reject(table + "interrupts",
                        "this routine shares its state with interrupt handlers and must be masked");
    }
    return routine;
}

}  // namespace

std::string read_name_of_costs(Settings& settings) {
    const std::vector<std::string> names = built_in_names("cost");
    std::map<std::string, std::string> by_pmu;
    for (const std::string& pmu : settings.children("kernel.costs")) {
        by_pmu[pmu] =
            names[settings.choice<std::size_t>("kernel.costs." + pmu, {names.begin(), names.end()})];
    }
    const auto own = by_pmu.find(settings.text("core.pmu.name"));
    return own != by_pmu.end() ? own->second : by_pmu.at("default");
}

std::array<RoutineSettings, routine_names.size()> read_routines(Settings& settings) {
    read_name_of_costs(settings);
    const Mixes mixes = read_mixes(settings);
    std::array<RoutineSettings, routine_names.size()> routines;
    for (std::size_t routine = 0; routine < routines.size(); ++routine) {
        routines[routine] = read_routine(settings, static_cast<Routine>(routine), mixes);
    }
    return routines;
}

}  // namespace pmusim
