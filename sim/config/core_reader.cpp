#include <fmt/format.h>

#include "sim/config/machine.hpp"

namespace pmusim {
namespace {

constexpr Bounds cycles{0, 10'000};
constexpr Bounds busy_cycles{1, 10'000};
constexpr Bounds table_entries{2, 1 << 20};
constexpr Bounds buffers{1, 64};
constexpr Bounds path_bytes{4, 32};

TagGeometry read_tags(Settings& settings, const std::string& table, u64 entries) {
    const u64 ways = settings.integer(table + ".ways", {1, 1024});
    if (entries % ways != 0 || !std::has_single_bit(entries / ways)) {
        settings.reject(table + ".ways",
                        fmt::format("the {} entries of {} must divide by it into a number of sets "
                                    "that is a power of two",
                                    entries, table));
    }
    return {static_cast<u32>(entries), static_cast<u32>(ways),
            settings.choice<Replacement>(table + ".replacement", {"random", "round-robin"})};
}

TagGeometry read_tlb(Settings& settings, const std::string& table) {
    return read_tags(settings, table, settings.integer(table + ".entries", {1, 4096}));
}

CoreTiming read_timing(Settings& settings) {
    CoreTiming timing;
    timing.width = settings.integer("core.pipeline.width", {1, 8});
    timing.window = settings.integer("core.pipeline.window", {1, 256});
    timing.mispredict_penalty = settings.integer("core.pipeline.mispredict_penalty", cycles);
    timing.wrong_path_instructions = settings.integer("core.pipeline.wrong_path_instructions", {0, 256});
    for (std::size_t kind = 0; kind < work_names.size(); ++kind) {
        const std::string table = fmt::format("core.work.{}", work_names[kind]);
        timing.work[kind] = {settings.choice<Pipe>(table + ".pipe", {pipe_names.begin(), pipe_names.end()}),
                             static_cast<u32>(settings.integer(table + ".latency", busy_cycles)),
                             static_cast<u32>(settings.integer(table + ".occupancy", busy_cycles))};
    }

    PredictorGeometry& predictor = timing.predictor;
    predictor.direction_counters = settings.power_of_two("core.predictor.direction_counters", table_entries);
    predictor.target_entries = settings.power_of_two("core.predictor.target_entries", table_entries);
    predictor.history_bits = settings.integer("core.predictor.history_bits", {0, 20});
    predictor.return_stack =
        settings.integer("core.predictor.return_stack", {1, PredictorGeometry::max_return_stack});

    timing.l1i = read_cache(settings, "core.l1i");
    timing.fetch_bytes = settings.power_of_two("core.l1i.path_bytes", path_bytes);
    timing.l1d = read_cache(settings, "core.l1d");
    timing.beat_bytes = settings.power_of_two("core.l1d.path_bytes", path_bytes);
    timing.fill_buffers = settings.integer("core.l1d.fill_buffers", buffers);
    timing.store_buffers = settings.integer("core.l1d.store_buffers", buffers);
    timing.unaligned_penalty = settings.integer("core.l1d.unaligned_penalty", cycles);
    timing.split_penalty = settings.integer("core.l1d.split_penalty", cycles);

    timing.itlb = read_tlb(settings, "core.tlb.instruction");
    timing.dtlb = read_tlb(settings, "core.tlb.data");
    timing.main_tlb = read_tlb(settings, "core.tlb.main");
    timing.main_tlb_latency = settings.integer("core.tlb.main_latency", cycles);
    timing.walk_latency = settings.integer("core.tlb.walk_latency", cycles);
    return timing;
}

}  // namespace

CacheGeometry read_cache(Settings& settings, const std::string& table) {
    constexpr u64 kib = 1024;
    const u64 bytes = settings.integer(table + ".size_kib", {1, 64 * kib}) * kib;
    const u64 line_bytes = settings.power_of_two(table + ".line_bytes", {32, 256});
    return {read_tags(settings, table, bytes / line_bytes), static_cast<u32>(line_bytes)};
}

CoreDescription read_core(Settings& settings) {
    return {.description = settings.text("core.description"),
            .instruction_set = settings.text("core.instruction_set"),
            .features = settings.texts("core.features"),
            .machine = settings.text("core.machine"),
            .kernel_text = settings.integer("core.kernel_text"),
            .timing = read_timing(settings),
            .pmu = read_pmu(settings)};
}

}  // namespace pmusim
