#include <set>

#include <fmt/format.h>

#include "base/translation.hpp"
#include "interrupts/cti_registers.hpp"
#include "interrupts/gic_registers.hpp"
#include "sim/config/machine.hpp"

namespace pmusim {
namespace {

constexpr u64 hz_per_mhz = 1'000'000;
constexpr u64 picoseconds_per_microsecond = 1'000'000;
constexpr u64 bytes_per_mib = bit(20);
constexpr Bounds addresses{0, low_mask(40)};

Picoseconds read_nanoseconds(Settings& settings, const std::string& key) {
    return settings.scaled(key, picoseconds_per_nanosecond, {0, 100'000});
}

/// A list with a value for each CPU. It may be longer, so that fewer CPUs need no other change.
template <typename Value>
std::vector<Value> read_per_cpu(Settings& settings, const std::string& key, unsigned cpus, Bounds bounds) {
    const std::vector<u64> values = settings.integers(key, bounds);
    if (values.size() < cpus) {
        settings.reject(key, fmt::format("needs a value for each of the {} CPUs of board.cpus", cpus));
    }
    return {values.begin(), values.begin() + cpus};
}

void read_memory(Settings& settings, BoardDescription& board) {
    board.ram_address = settings.integer("board.memory.address", addresses);
    if (offset_in_page(board.ram_address) != 0) {
        settings.reject("board.memory.address", fmt::format("must be a multiple of {}", page_size));
    }
    board.ram_bytes = settings.integer("board.memory.size_mib", {1, 16384}) * bytes_per_mib;
    board.memory_timing = {
        read_cache(settings, "board.l2"),
        static_cast<u32>(settings.integer("board.l2.latency_cycles", {0, 10'000})),
        static_cast<u32>(
            Clock(board.cpu_hz).tick_from(read_nanoseconds(settings, "board.memory.latency_ns")))};
}

BoardDescription::Gic read_gic(Settings& settings) {
    constexpr unsigned ids_per_register = 32;
    BoardDescription::Gic gic;
    gic.addresses = {settings.integer("board.gic.distributor", addresses),
                     settings.integer("board.gic.cpu_interface", addresses)};
    gic.version = settings.integer("board.gic.version", {1, 2});
    gic.shared_interrupts = settings.integer("board.gic.shared_interrupts", {ids_per_register, 960});
    if (gic.shared_interrupts % ids_per_register != 0) {
        settings.reject("board.gic.shared_interrupts",
                        fmt::format("must be a multiple of {}", ids_per_register));
    }
    gic.priority_bits = settings.integer("board.gic.priority_bits", {4, 8});
    gic.latency = read_nanoseconds(settings, "board.gic.latency_ns");
    gic.access = read_nanoseconds(settings, "board.gic.access_ns");
    return gic;
}

BoardDescription::ClockSource read_clock_source(Settings& settings) {
    const std::string table = "board.clock_source.";
    return {.address = settings.integer(table + "address", addresses),
            .count_offset =
                static_cast<u32>(settings.integer(table + "count_offset", {0, page_size - sizeof(u32)})),
            .hz = settings.integer(table + "hz", {1000, 4000 * hz_per_mhz}),
            .access = read_nanoseconds(settings, table + "access_ns"),
            .stale_probability = settings.probability(table + "stale_probability"),
            .sleeps_after =
                settings.scaled(table + "sleeps_after_us", picoseconds_per_microsecond, {0, 1'000'000})};
}

std::vector<u32> read_pmu_lines(Settings& settings, const std::string& key, const BoardDescription& board) {
    const Bounds shared{gic::first_spi, gic::first_spi + board.gic.shared_interrupts - 1};
    std::vector<u32> lines = read_per_cpu<u32>(settings, key, board.cpus, shared);
    if (std::set(lines.begin(), lines.end()).size() != lines.size()) {
        settings.reject(key, "each CPU needs a line of its own");
    }
    return lines;
}

void read_pmu_wiring(Settings& settings, BoardDescription& board) {
    board.pmu_interrupts = read_pmu_lines(settings, "board.pmu.interrupts", board);
    const std::string declared = "board.pmu.declared_interrupts";
    board.declared_pmu_interrupts =
        settings.has(declared) ? read_pmu_lines(settings, declared, board) : board.pmu_interrupts;

    enum class Route : u8 { direct, cti };
    if (settings.choice<Route>("board.pmu.route", {"direct", "cti"}) == Route::direct) {
        settings.pass_over("board.cti");
        return;
    }
    const auto places = read_per_cpu<u64>(settings, "board.cti.addresses", board.cpus, addresses);
    const auto channels =
        read_per_cpu<u32>(settings, "board.cti.channels", board.cpus, {0, cti::channel_count - 1});
    const auto trigger_in =
        static_cast<u32>(settings.integer("board.cti.trigger_in", {0, cti::trigger_count - 1}));
    const auto trigger_out =
        static_cast<u32>(settings.integer("board.cti.trigger_out", {0, cti::trigger_count - 1}));
    for (unsigned cpu = 0; cpu < board.cpus; ++cpu) {
        board.cti_routes.push_back({places[cpu], trigger_in, channels[cpu], trigger_out});
    }
    board.cti_access = read_nanoseconds(settings, "board.cti.access_ns");
}

}  // namespace

BoardDescription read_board(Settings& settings) {
    BoardDescription board;
    board.cpus = settings.integer("board.cpus", {1, gic::max_cpus});
    board.cpu_hz = settings.scaled("board.cpu_mhz", hz_per_mhz, {1, 100'000});
    read_memory(settings, board);
    board.gic = read_gic(settings);
    board.timer = {settings.integer("board.private_timer.address", addresses),
                   static_cast<u32>(settings.integer("board.private_timer.interrupt",
                                                     {gic::first_ppi, gic::first_spi - 1})),
                   board.cpu_hz / settings.integer("board.private_timer.clock_divider", {1, 256})};
    board.timer_access = read_nanoseconds(settings, "board.private_timer.access_ns");
    board.clock_source = read_clock_source(settings);
    read_pmu_wiring(settings, board);
    return board;
}

}  // namespace pmusim
