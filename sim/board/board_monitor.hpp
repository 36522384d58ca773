#pragma once

#include <array>
#include <exception>

#include "base/systemc.hpp"
#include "sim/board/board_view.hpp"

namespace pmusim {

class Board;
class Bus;
class MipsCp0;

/// Clips onto every line and PMU of a board, and tells the observers. With none, it costs nothing.
class BoardMonitor final : public sc_core::sc_module, private BoardView {
public:
    BoardMonitor(const sc_core::sc_module_name& name, Board& board, std::vector<BoardObserver*> observers);

    /// Throws what an observer or a core threw, which paused the simulation, or that the run has passed a
    /// limit.
    void check_health() const;
    /// The measurement is over, and the observers hear no more.
    void detach();

private:
    const std::vector<std::string>& line_names() const override { return line_names_; }
    unsigned cpu_count() const override { return static_cast<unsigned>(pmus_.size()); }
    const InspectablePmu& pmu(unsigned cpu) const override { return *pmus_.at(cpu); }
    u32 peek(unsigned cpu, u64 address) const override;
    Cp0 cp0(unsigned cpu) const override;

    void report_lines();
    void report_counter(const CounterUpdate& update);

    std::vector<BoardObserver*> observers_;
    std::vector<Line*> lines_;
    std::vector<std::string> line_names_;
    std::vector<InspectablePmu*> pmus_;
    std::vector<MipsCp0*> cp0s_;
    const Board& board_;
    Bus& bus_;
    std::exception_ptr failure_;
    /// By CPU and counter.
    std::vector<std::array<Picoseconds, CounterBank::capacity>> last_report_;
};

}  // namespace pmusim
