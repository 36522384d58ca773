#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"

namespace pmusim {

/// Names a file that a command reads. Error messages describe the file by its role.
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

/// Throws if the outputs that the command line names would overwrite each other, an input, a settings file in
/// use, standard input's file, or any program or recording. It then reserves standard output if an output
/// needs that to itself, and starts the log if one is requested. `recording` is the path of perf.data, if
/// there is one.
void prepare_outputs(const CommandLine& line, const Inputs& inputs = {},
                     const std::optional<std::string>& recording = std::nullopt);

/// Does what prepare_outputs() does for stat, whose counts may go to a file.
void prepare_stat_outputs(const CommandLine& line, const Inputs& inputs,
                          const std::optional<std::string>& counts);

/// Does what prepare_outputs() does for a sweep, whose rows go to `rows_path`.
void prepare_sweep_outputs(const CommandLine& line, const Inputs& inputs, const std::string& rows_path);

/// Calls `write`, which completes one output. If that fails, the user is told, pmusim will exit with its
/// failure status, and the caller goes on to the other outputs.
void finish_output(const std::function<void()>& write);

}  // namespace pmusim
