#pragma once

#include <string>

#include "sim/board/board.hpp"

namespace pmusim::debug {

/// Returns what gdb's `monitor COMMAND` prints. It changes nothing on the board.
std::string run_monitor_command(const Board& board, const std::string& command);

}  // namespace pmusim::debug
