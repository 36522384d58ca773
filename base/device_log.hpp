#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/log.hpp"

namespace pmusim {

/// Says under which subsystem, name and CPU a hardware model logs. Each line starts with the device's name,
/// and has SystemC's present time.
struct DeviceLog {
    Subsystem subsystem = Subsystem::bus;
    std::string device;
    /// This is empty for a device that belongs to no single CPU.
    std::optional<unsigned> cpu;

    bool is_enabled(LogLevel level) const { return process_log.is_enabled(subsystem, level); }
    /// Returns a copy whose lines name `other` as their CPU, or a plain copy if `other` is empty.
    DeviceLog for_cpu(std::optional<unsigned> other) const {
        return {subsystem, device, other ? other : cpu};
    }

    /// The level must be enabled. PMUSIM_DEVICE_LOG sees to that.
    template <typename... Arguments>
    [[gnu::cold, gnu::noinline]] void write(LogLevel level, fmt::format_string<Arguments...> format,
                                            Arguments&&... arguments) const {
        write_text(level, fmt::format(format, std::forward<Arguments>(arguments)...));
    }
    void write_text(LogLevel level, std::string_view text) const;
};

}  // namespace pmusim

/// This is PMUSIM_LOG for a DeviceLog, as in PMUSIM_DEVICE_LOG(log, debug, "interrupt {} ends", id). The
/// message's arguments are evaluated only while the level is on, so they must change nothing.
#define PMUSIM_DEVICE_LOG(device_log, level, ...)                     \
    ((device_log).is_enabled(::pmusim::LogLevel::level)               \
         ? (device_log).write(::pmusim::LogLevel::level, __VA_ARGS__) \
         : void())
