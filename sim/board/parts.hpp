#pragma once

#include <vector>

#include "base/systemc.hpp"

namespace pmusim {

/// Returns the board's parts of one type in the order of their creation, so per-CPU parts are in the order of
/// their CPUs.
template <typename Part>
std::vector<Part*> parts_of(const sc_core::sc_module& board) {
    std::vector<Part*> parts;
    for (sc_core::sc_object* child : board.get_child_objects()) {
        if (auto* part = dynamic_cast<Part*>(child)) {
            parts.push_back(part);
        }
    }
    return parts;
}

}  // namespace pmusim
