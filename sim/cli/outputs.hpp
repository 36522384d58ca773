#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"

namespace pmusim {

/// A file that a command reads, and what it is to the command.
struct InputFile {
    std::string role;
    std::string path;
};

struct Inputs {
    /// Adds the program, the files that its arguments name, and its sysroot.
    void add(const RunPlan& plan);

    std::vector<InputFile> files;
    std::vector<std::string> sysroots;
};

/// Throws if the outputs that the command line names would destroy each other, an input, a settings file in
/// use, standard input's file, or any program or recording. If an output needs standard output to itself,
/// this reserves it. `recording` is the path of the perf.data, if there is one. Then it starts the log, if
/// one is asked for.
void prepare_outputs(const CommandLine& line, const Inputs& inputs = {},
                     const std::optional<std::string>& recording = std::nullopt);

/// Does the same for a sweep, whose rows go to `rows_path`.
void prepare_sweep_outputs(const CommandLine& line, const Inputs& inputs, const std::string& rows_path);

/// Calls `write`, which completes one output. If that fails, the user is told, pmusim will exit with its
/// failure status, and the caller goes on to the other outputs.
void finish_output(const std::function<void()>& write);

}  // namespace pmusim
