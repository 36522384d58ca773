#pragma once

#include <vector>

#include "base/systemc.hpp"

namespace pmusim {

/// In the order in which the board made them, which for each CPU's parts is that of the CPUs.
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
