#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include <nlohmann/json_fwd.hpp>

#include "host/output_file.hpp"
#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"
#include "sim/scenario/scenario_result.hpp"

namespace pmusim {

class BoardObserver;
class PageCollector;
class TraceWriter;
class VcdWriter;

/// Returns --html, --trace and --vcd.
OptionGroup visual_output_options();

/// Writes the page, the trace and the waveforms of one run. Each file is opened at once, so that a bad path
/// is reported before the simulation starts.
class VisualOutputs {
public:
    struct Request {
        std::optional<std::string> html;
        std::optional<std::string> trace;
        std::optional<std::string> vcd;
        /// This is the run's number, from 1, if it belongs to a scenario. Its files are then parts that
        /// ScenarioVisualOutputs joins.
        std::optional<std::size_t> run;
        std::size_t run_count = 1;
        std::string title;
    };

    static Request requested_by(const CommandLine& line);

    VisualOutputs(const Request& request, const RunPlan& plan, Journal& journal);
    ~VisualOutputs();

    const std::vector<BoardObserver*>& board_observers() const { return board_observers_; }
    /// Completes the files. If one fails, the user is told, and the others are still written.
    void commit(const RunResult& result);

private:
    const RunPlan& plan_;
    bool is_part_;
    std::optional<OutputFile> html_;
    std::unique_ptr<PageCollector> page_;
    std::unique_ptr<TraceWriter> trace_;
    std::unique_ptr<VcdWriter> vcd_;
    std::vector<BoardObserver*> board_observers_;
};

/// Writes a scenario's page, trace and waveforms, each of which covers all its runs. Workers write the parts
/// into a temporary folder.
class ScenarioVisualOutputs {
public:
    ScenarioVisualOutputs(const CommandLine& line, const Scenario& scenario);
    ~ScenarioVisualOutputs();
    ScenarioVisualOutputs(const ScenarioVisualOutputs&) = delete;
    ScenarioVisualOutputs& operator=(const ScenarioVisualOutputs&) = delete;

    /// Returns the files that the worker for the run at `index` is to write.
    VisualOutputs::Request request(std::size_t index) const;
    void commit(const ScenarioResult& result);

private:
    std::string part(std::size_t index, std::string_view extension) const;
    std::vector<std::string> parts(std::string_view extension) const;

    const Scenario& scenario_;
    std::optional<OutputFile> html_;
    std::optional<OutputFile> trace_;
    std::optional<OutputFile> vcd_;
    /// This is empty if no visual output was requested.
    std::filesystem::path folder_;
};

}  // namespace pmusim
