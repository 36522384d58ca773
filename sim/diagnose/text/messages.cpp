// This file recognises the messages of perf, simpleperf and the kernel.

#include <algorithm>
#include <string>

#include "sim/diagnose/text/parts.hpp"
#include "sim/diagnose/text/scanning.hpp"

namespace pmusim::diagnose {
namespace {

using enum Message::Kind;

struct Wording {
    Message::Kind kind;
    /// See find_pattern(). Its word becomes the message's subject, and its last number the message's number.
    std::string_view pattern;
};

/// The first wording that fits a line is taken.
constexpr Wording wordings[] = {
    {not_permitted, "Access to performance monitoring and observability"},
    {not_permitted, "You may not have permission to collect"},
    {not_permitted, "No permission to enable @ event"},
    {not_permitted, "No permission to collect"},
    {not_permitted, "Permission error - are you root"},
    {not_permitted, "syscall returned with 1 (*) for event (@)"},
    {not_permitted, "syscall returned with 13 (*) for event (@)"},
    {not_permitted, "perf event file for event_type @: Permission denied"},
    {not_permitted, "System wide profiling needs root"},
    {fell_back_on_clock, "The @ event is not supported, trying to fall back"},
    {event_not_supported, "The @ event is not supported"},
    {event_not_supported, "Event type '@' is not supported"},
    {event_not_supported, "syscall returned with 2 (*) for event (@)"},
    {event_not_supported, "syscall returned with 19 (*) for event (@)"},
    {event_not_supported, "syscall returned with 95 (*) for event (@)"},
    {event_not_supported, "returned with * (No such device)"},
    {sampling_not_supported, "PMU Hardware doesn't support sampling"},
    {sampling_not_supported, "No hardware sampling interrupt available"},
    {frequency_limited, "Maximum frequency rate (%"},
    {frequency_limited, "Lowering default frequency rate from % to %"},
    {frequency_limited, "Lowering default frequency rate to %"},
    {lost_records, "Processed % events and lost % chunks"},
    {lost_records, "Processed * samples and lost "},
    {lost_records, "Lost * of samples"},
    {wrote_samples, "Captured and wrote * (% samples)"},
    {wrote_samples, "Captured and wrote "},
    {wrote_samples, "Samples recorded: %"},
    {no_samples, "data has no samples"},
    {no_samples, "file has no samples"},

    {pmu_enabled, "enabled with @ PMU driver, %"},
    {pmu_enabled, "enabled with ARMv7 @ PMU driver, %"},
    {pmu_enabled, "Performance counters: @ PMU enabled, %"},
    {pmu_missing, "no PMU device registered"},
    {pmu_missing, "unable to reserve pmu"},
    {pmu_missing, "failed to register PMU devices"},
    {pmu_missing, "failed to probe PMU"},
    {pmu_missing, "perfevents: no hardware support available"},
    {pmu_missing, "Performance counters: No available PMU"},
    {pmu_missing, "Performance Events: *software events only"},
    {pmu_without_interrupts, "no irqs for PMU"},
    {pmu_interrupt_refused, "request IRQ% for ARM"},
    {pmu_interrupt_refused, "request IRQ % for ARM"},
    {pmu_interrupt_refused, "request IRQ% for MIPS performance"},
    {pmu_interrupt_refused, "unable to set irq affinity (irq=%"},
    {affinity_guessed, "no interrupt-affinity property"},
    {affinity_guessed, "Failed to parse */interrupt-affinity["},
    {interrupt_disabled, "irq %: nobody cared"},
    {interrupt_disabled, "Disabling IRQ #%"},
    {rate_lowered, "too long (*), lowering kernel.perf_event_max_sample_rate to %"},
};

std::optional<Message> find_message(const Lines& lines) {
    // Every message has several words, so this spares the search in a large table of numbers.
    if (!contains(lines.line(), " ") ||
        std::ranges::none_of(lines.line(), [](char letter) { return letter >= 'a'; })) {
        return std::nullopt;
    }
    for (const Wording& wording : wordings) {
        if (const std::optional<Match> match = find_pattern(lines, wording.pattern)) {
            Message message{wording.kind, std::string(match->lines), std::string(match->word), match->number};
            std::ranges::replace(message.line, '\n', ' ');
            return message;
        }
    }
    return std::nullopt;
}

/// Returns the function in a line such as "[<c0016f2c>] armpmu_dispatch_irq", or in an old kernel's
/// "[<c0016f2c>] (armv7pmu_handle_irq+0x0/0x130)".
std::string_view handler_of(std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of("] (", line.find(']')), line.size()));
    return line.substr(0, line.find_first_of("+ )"));
}

}  // namespace

bool read_messages(std::string_view text, Observations& into) {
    std::vector<Message>& messages = into.messages;
    const std::size_t before = messages.size();
    // The kernel reports a stuck line in three steps: "nobody cared", its handlers, and "Disabling IRQ".
    constexpr std::size_t none = -1;
    std::size_t stuck = none;
    bool lists_handlers = false;
    for (Lines lines(text); lines.advance();) {
        const std::string_view line = lines.line();
        lists_handlers = stuck != none && (line == "handlers:" || (lists_handlers && line.starts_with("[<")));
        if (lists_handlers && line != "handlers:") {
            std::string& handlers = messages[stuck].subject;
            handlers.append(handlers.empty() ? "" : " ").append(handler_of(line));
        } else if (std::optional<Message> message = find_message(lines)) {
            if (message->kind == interrupt_disabled && contains(line, "nobody")) {
                stuck = messages.size();
            } else if (message->kind == interrupt_disabled && stuck != none &&
                       messages[stuck].number == message->number) {
                stuck = none;
                continue;
            }
            messages.push_back(std::move(*message));
        }
    }
    return messages.size() > before;
}

}  // namespace pmusim::diagnose
