#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/log.hpp"

namespace pmusim::test {

using LogTexts = std::vector<std::string>;

/// Takes the place of the process's log for as long as it exists, and keeps what is written to it.
class CapturedLog final : public LogOutput {
public:
    /// Captures the lines of one subsystem from `lowest` up. enable() adds other subsystems.
    CapturedLog(Subsystem subsystem, LogLevel lowest) : previous_(std::exchange(process_log, Log{})) {
        process_log.output = this;
        enable(subsystem, lowest);
    }
    ~CapturedLog() override { process_log = previous_; }
    CapturedLog(const CapturedLog&) = delete;
    CapturedLog& operator=(const CapturedLog&) = delete;

    static void enable(Subsystem subsystem, LogLevel lowest) {
        process_log.enabled_levels[static_cast<std::size_t>(subsystem)] =
            static_cast<u8>(~low_mask(static_cast<unsigned>(lowest)));
    }

    const std::vector<LogLine>& lines() const { return lines_; }
    /// Returns the messages that tell_user() has been given.
    const std::vector<std::string>& messages() const { return messages_; }

    /// Removes the lines so far and returns them, each as "LEVEL cpuN TEXT" or, without a CPU, as "LEVEL
    /// TEXT".
    LogTexts take() {
        constexpr std::array levels = {"trace", "debug", "info", "warn", "error", "critical"};
        LogTexts texts;
        texts.reserve(lines_.size());
        for (const LogLine& line : lines_) {
            texts.push_back(fmt::format("{} {}{}", levels.at(static_cast<std::size_t>(line.level)),
                                        line.cpu ? fmt::format("cpu{} ", *line.cpu) : "", line.text));
        }
        lines_.clear();
        return texts;
    }

    void write(const LogLine& line) override { lines_.push_back(line); }
    void tell_user(std::string_view message) override { messages_.emplace_back(message); }

private:
    Log previous_;
    std::vector<LogLine> lines_;
    std::vector<std::string> messages_;
};

}  // namespace pmusim::test
