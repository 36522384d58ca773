#pragma once

#include <map>

#include "sim/analysis/run.hpp"
#include "sim/cli/command_line.hpp"
#include "sim/sweep/sweep.hpp"
#include "sim/sweep/sweep_input.hpp"

namespace pmusim {

/// The command that a sweep repeats.
class SweptCommand {
public:
    /// Throws if the command cannot be swept. From here on, its program and its settings files stay as they
    /// are now, for every run.
    SweptCommand(Arguments arguments, const Sweep& sweep);

    RunPlan plan(u64 run) const;
    /// That of some run that can start.
    const RunPlan& example() const { return example_; }
    const SweepInput& input() const { return input_; }
    /// Stands for what the user has given: the command, the varied keys, and the content of the program, of
    /// standard input and of the settings files, among them those that `values` name. It covers nothing that
    /// is built in, so it outlasts an upgrade, and no other values, so it outlasts the growth of the sweep.
    u64 fingerprint(const std::vector<std::string>& values) const;

private:
    RunPlan find_example() const;
    void check_sampling_keys() const;
    u64 common_fingerprint() const;
    const std::string& settings_named_by(const std::string& key, const std::string& value) const;

    Arguments arguments_;
    const Sweep& sweep_;
    CommandLine line_;
    RunPlan example_;
    SweepInput input_;
    u64 common_fingerprint_;
    mutable std::map<std::pair<std::string, std::string>, std::string> named_settings_;
};

}  // namespace pmusim
