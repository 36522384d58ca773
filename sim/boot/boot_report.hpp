#pragma once

#include "sim/board/board_view.hpp"
#include "sim/boot/boot_simulation.hpp"

namespace pmusim {

/// Counts the rises of each interrupt line, for a boot's JSON report.
class BootReport final : public BoardObserver {
public:
    /// Returns the JSON report. It holds nothing about the host, so equal runs give equal text.
    std::string json(const BootPlan& plan, const BootResult& result) const;

    void attach(const BoardView& board) override;
    void line_changed(Picoseconds when, std::size_t line, bool level) override;
    void counter_changed(Picoseconds /*when*/, const CounterUpdate& /*update*/) override {}
    void detach(Picoseconds /*when*/) override {}

private:
    std::vector<std::string> line_names_;
    std::vector<u64> rises_;
};

}  // namespace pmusim
