#include "sim/board/board.hpp"

#include <fmt/format.h>

#include "interrupts/free_running_counter.hpp"
#include "interrupts/private_timer.hpp"
#include "sim/board/pmu_factory.hpp"

namespace pmusim {
namespace {

GicSettings gic_settings(const BoardDescription& board) {
    return {board.gic.version, board.cpus, board.gic.shared_interrupts, board.gic.priority_bits,
            board.gic.latency};
}

std::string numbered(std::string_view name, const Core& core) {
    return fmt::format("{}{}", name, core.index());
}

}  // namespace

Board::Board(const sc_core::sc_module_name& name, const Machine& machine, EngineKind engine, u64 seed)
    : sc_module(name),
      ram_("ram", machine.board.ram_bytes),
      memory_(machine.board.ram_address, ram_.bytes()),
      shared_(memory_, machine.board.memory_timing, seed),
      gic_("gic", gic_settings(machine.board)) {
    const BoardDescription& board = machine.board;
    add_clock_source(board.clock_source, seed);
    for (unsigned index = 0; index < board.cpus; ++index) {
        Core& core = add_core(machine, {engine, machine.core.timing, seed, index});
        add_private_peripherals(board, core);
        add_pmu(machine, core, seed);
    }
    bus_.map({"RAM", board.ram_address, board.ram_bytes}, ram_.socket());
}

template <typename Part, typename... Arguments>
Part& Board::add(const std::string& name, Arguments&&... arguments) {
    const auto part = std::make_shared<Part>(name.c_str(), std::forward<Arguments>(arguments)...);
    parts_.push_back(part);
    return *part;
}

void Board::connect(sc_core::sc_out<bool>& from, sc_core::sc_in<bool>& to, const std::string& name) {
    Line& line = add<Line>(name);
    from.bind(line);
    to.bind(line);
}

void Board::add_clock_source(const BoardDescription::ClockSource& description, u64 seed) {
    const StaleReadSettings stale_reads{description.stale_probability.per_million > 0,
                                        description.stale_probability, description.sleeps_after, seed};
    auto& counter = add<FreeRunningCounter>(
        "clock_source", FreeRunningCounterSettings{description.hz, description.count_offset, stale_reads});
    bus_.map({"the clock source", description.address, counter.socket().window_size(), description.access},
             counter.socket());
}

Core& Board::add_core(const Machine& machine, const EngineSettings& engine) {
    Core& core =
        add<Core>(fmt::format("cpu{}", engine.core), CoreSettings{machine.board.cpu_hz, engine}, shared_);
    core.socket().bind(bus_.cores());
    connect(gic_.irq(core.index()), core.irq(), numbered("irq", core));
    cores_.push_back(&core);
    return core;
}

void Board::add_private_peripherals(const BoardDescription& board, Core& core) {
    const unsigned index = core.index();
    const auto map = [&](const char* name, u64 address, Picoseconds access_time, RegisterSocket& socket) {
        bus_.map({name, address, socket.window_size(), access_time, index}, socket);
    };
    map("the GIC's distributor", board.gic.addresses.distributor, board.gic.access,
        gic_.distributor_socket(index));
    map("the GIC's CPU interface", board.gic.addresses.cpu_interface, board.gic.access,
        gic_.cpu_socket(index));

    auto& timer = add<PrivateTimer>(numbered("timer", core), PrivateTimerSettings{board.timer.hz});
    map("the private timer", board.timer.address, board.timer_access, timer.socket());
    connect(timer.irq(), gic_.private_input(index, board.timer.interrupt), numbered("timer_irq", core));
}

void Board::add_pmu(const Machine& machine, Core& core, u64 seed) {
    const PmuPorts pmu = make_pmu(numbered("pmu", core), core, machine.core.pmu, seed);
    parts_.push_back(pmu.module);
    core.attach_pmu(pmu.counters, pmu.registers);

    const BoardDescription& board = machine.board;
    sc_core::sc_in<bool>& gic_input = gic_.shared_input(board.pmu_interrupts[core.index()]);
    if (board.cti_routes.empty()) {
        connect(pmu.irq, gic_input, numbered("pmu_irq", core));
        return;
    }
    const Platform::CtiRoute& route = board.cti_routes[core.index()];
    auto& cti = add<Cti>(numbered("cti", core), matrix_);
    bus_.map({numbered("CTI ", core), route.address, cti.socket().window_size(), board.cti_access},
             cti.socket());
    connect(pmu.irq, cti.trigger_in(route.trigger_in), numbered("pmu_irq", core));
    connect(cti.trigger_out(route.trigger_out), gic_input, numbered("cti_irq", core));
}

}  // namespace pmusim
