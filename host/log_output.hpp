#pragma once

// This is the spdlog back end of the log that base/log.hpp declares. A process has one log, and its workers
// inherit it.
//
// A line reads "0.004096120 cpu0 perf debug: TEXT". The time is the simulated one, in seconds since reset,
// and "-" stands for the CPU in a line that concerns none. Each line is one write to the host, so the log is
// whole even if pmusim is killed, and the lines of workers that run side by side do not mix.

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/log.hpp"

namespace pmusim {

/// These are the names that `--log` takes and that lines show, in the order of LogLevel.
inline constexpr std::array<std::string_view, 7> log_level_names = {"trace", "debug",    "info", "warn",
                                                                    "error", "critical", "off"};

/// Holds the lowest level that each subsystem writes, in the order of Subsystem.
using LogLevels = std::array<LogLevel, subsystem_names.size()>;

/// Parses a list such as "info,perf=debug". A level by itself applies to every subsystem that the list does
/// not name, and without one those are off. Throws an Error that lists the right names at a wrong one.
LogLevels parse_log_levels(std::string_view spec);

/// Makes tell_user() write to stderr. The subsystems stay off until start_log().
void connect_log();

/// Sends the subsystems' lines to the file at `path`, or to stderr if there is none. A file is emptied first,
/// and also gets a copy of pmusim's own messages. Throws an Error that names the path if it cannot be opened.
void start_log(const LogLevels& levels, const std::optional<std::string>& path);

/// Puts "[label] " in front of this process's lines, so that they can be told from those of other workers.
void label_log_lines(std::string_view label);

/// Throws an Error that names the log's file if this process or any of its workers has failed to write a
/// line.
void check_log();

}  // namespace pmusim
