#pragma once

// A replay compares a board with the simulator by figures that both can give.

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "sim/analysis/run.hpp"
#include "sim/diagnose/observations.hpp"

namespace pmusim::diagnose {

enum class Figure : u8 {
    opens_hardware,
    includes_kernel,
    frequency,
    samples,
    throttles,
    lost_share,
    interrupts,
    storm,
    cycles,
    clock,
    counts_events,
    running_share,
    has_finding
};

struct FigureLabel {
    /// A total grows with the length of a run, and the other kinds do not.
    enum class Kind : u8 { answer, total, rate, share };

    /// configs/replay.toml names the figure by its id.
    std::string_view id;
    std::string_view name;
    Kind kind;
};

inline constexpr std::array figure_labels = {
    FigureLabel{"opens-hardware", "a hardware event opens", FigureLabel::Kind::answer},
    FigureLabel{"includes-kernel", "perf may measure the kernel", FigureLabel::Kind::answer},
    FigureLabel{"frequency", "frequency that perf set, in Hz", FigureLabel::Kind::rate},
    FigureLabel{"samples", "samples", FigureLabel::Kind::total},
    FigureLabel{"throttles", "THROTTLE records", FigureLabel::Kind::total},
    FigureLabel{"lost-share", "records lost", FigureLabel::Kind::share},
    FigureLabel{"interrupts", "the PMU interrupts", FigureLabel::Kind::answer},
    FigureLabel{"storm", "nobody cares for its interrupt", FigureLabel::Kind::answer},
    FigureLabel{"cycles", "cycles", FigureLabel::Kind::total},
    FigureLabel{"clock", "cycles a CPU-second", FigureLabel::Kind::rate},
    FigureLabel{"counts-events", "events other than cycles count", FigureLabel::Kind::answer},
    FigureLabel{"running-share", "mean time on a counter", FigureLabel::Kind::share},
    FigureLabel{"has-finding", "the finding is made", FigureLabel::Kind::answer}};

static_assert(figure_labels.size() == static_cast<std::size_t>(Figure::has_finding) + 1);

inline const FigureLabel& label_of(Figure figure) {
    return figure_labels.at(static_cast<std::size_t>(figure));
}

/// A figure that the evidence does not give has no entry. An answer is 1 for yes and 0 for no.
using Figures = std::map<Figure, double>;

/// Returns the sum of task-clock or cpu-clock in seconds, or 0 if the run counted neither.
double cpu_seconds_of(const StatRun& stat);

Figures figures_of(const Recording& recording, const RecordedEvent& event);
Figures figures_of(const ProbeRun& run);
Figures figures_of(const StatRun& stat);
Figures figures_of(const std::vector<Message>& messages);
Figures figures_of(const InterruptTable& table);
/// Returns the figures of a simulated run. A recording's are those of its first event.
Figures figures_of(const RunPlan& plan, const RunResult& result, const std::string& finding);
/// Returns the figures of a simulated run in which perf gave up, with this message, before the program began.
Figures figures_of_refusal(std::string_view message);

std::string figure_text(Figure figure, double value);

}  // namespace pmusim::diagnose
