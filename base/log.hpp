#pragma once

// This is the front of the log. It does not include spdlog, which host/log_output.cpp puts behind it, so that
// a platform which embeds the devices needs no further library.

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "base/clock.hpp"

namespace pmusim {

enum class Subsystem : u8 { pmu, irq, perf, sched, syscall, bus };

/// These are the names that `--log` takes, in the order of Subsystem.
inline constexpr std::array<std::string_view, 6> subsystem_names = {"pmu",   "irq",     "perf",
                                                                    "sched", "syscall", "bus"};

/// The levels are in spdlog's order. A subsystem logs `warn` for a loss or a fault, `info` for a rare change
/// of state, `debug` for each interrupt, sample or switch, and `trace` for each register access.
enum class LogLevel : u8 { trace, debug, info, warn, error, critical, off };

/// A line of the log says what happened in the simulated machine.
struct LogLine {
    Subsystem subsystem;
    LogLevel level;
    Picoseconds time;
    /// This is empty if the line concerns no single CPU.
    std::optional<unsigned> cpu;
    std::string text;
};

class LogOutput {
public:
    virtual ~LogOutput() = default;

    virtual void write(const LogLine& line) = 0;
    /// Shows one of pmusim's own messages, whatever the levels are.
    virtual void tell_user(std::string_view message) = 0;
};

/// A process has one log. Until it is given an output, everything is dropped.
struct Log {
    LogOutput* output = nullptr;
    /// Each mask has the bit of every LogLevel that its subsystem writes. They stay 0 without an output.
    std::array<u8, subsystem_names.size()> enabled_levels{};

    bool is_enabled(Subsystem subsystem, LogLevel level) const {
        return test_bit(enabled_levels[static_cast<std::size_t>(subsystem)], static_cast<unsigned>(level));
    }
};

inline Log process_log;

/// Tells the user something that they must see, such as the fault that killed their program. The message is
/// shown as "pmusim: MESSAGE", and needs no newline.
template <typename... Arguments>
void tell_user(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (process_log.output != nullptr) {
        process_log.output->tell_user(fmt::format(format, std::forward<Arguments>(arguments)...));
    }
}

/// PMUSIM_LOG calls this. It is kept out of line so that the callers' fast paths stay small.
template <typename... Arguments>
[[gnu::cold, gnu::noinline]] void write_log_line(Subsystem subsystem, LogLevel level, Picoseconds time,
                                                 std::optional<unsigned> cpu,
                                                 fmt::format_string<Arguments...> format,
                                                 Arguments&&... arguments) {
    process_log.output->write(
        {subsystem, level, time, cpu, fmt::format(format, std::forward<Arguments>(arguments)...)});
}

}  // namespace pmusim

/// Logs a line, as in PMUSIM_LOG(perf, debug, now, cpu, "event {} throttled", id). It is a macro so that the
/// arguments are evaluated only while the level is on. They must therefore change nothing, and take no
/// simulated time.
#define PMUSIM_LOG(subsystem, level, ...)                                                                   \
    (::pmusim::process_log.is_enabled(::pmusim::Subsystem::subsystem, ::pmusim::LogLevel::level)            \
         ? ::pmusim::write_log_line(::pmusim::Subsystem::subsystem, ::pmusim::LogLevel::level, __VA_ARGS__) \
         : void())

/// Logs a line with the time and the index of a core, as in PMUSIM_LOG_ON(processor, sched, debug, "idle").
#define PMUSIM_LOG_ON(processor, subsystem, level, ...) \
    PMUSIM_LOG(subsystem, level, (processor).now(), (processor).index(), __VA_ARGS__)
