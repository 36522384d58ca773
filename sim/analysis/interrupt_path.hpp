#pragma once

#include <functional>

#include "sim/board/board_view.hpp"
#include "sim/config/board_description.hpp"

namespace pmusim {

/// This is the route from one CPU's PMU to the interrupt controller, as the board is really wired.
struct InterruptPath {
    /// A status register shows how far the interrupt has got.
    struct StatusRegister {
        std::string name;
        std::function<u32()> read;
        /// `if_set` describes the register if any bit of the mask is set, and `if_clear` if none is.
        u32 mask = 0;
        std::string if_set;
        std::string if_clear;
    };

    struct Hop {
        std::string part;
        /// The interrupt has come this far once this line is high.
        std::size_t line = 0;
        std::string if_reached;
        std::string if_not;
        std::vector<StatusRegister> status_registers;
    };

    /// The first hop is the PMU's own line, and the last is the controller.
    std::vector<Hop> hops;
    /// This returns whether the controller is signalling this interrupt, and not another, to `cpu`.
    std::function<bool(unsigned cpu)> is_signalled_to;
};

/// The result refers to `view`, which must outlive it.
InterruptPath interrupt_path(const BoardDescription& board, const BoardView& view, unsigned cpu);

/// Returns the index of a line such as "irq0". Throws an Error if the board has no such line.
std::size_t line_named(const BoardView& view, const std::string& name);

}  // namespace pmusim
