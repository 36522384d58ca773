#pragma once

#include <filesystem>
#include <optional>

#include <sys/types.h>

#include "sim/analysis/what_if.hpp"

namespace pmusim {

/// Runs a plan again, with variations, after this process has run it. A rerun prints and logs nothing, reads
/// the input that the first run read, and leaves the host's files alone.
///
/// SystemC elaborates once, so the reruns' parent is a copy of this process from before its own run.
class Reruns {
public:
    /// Before the first run, and before any output is opened.
    explicit Reruns(const RunPlan& plan);
    ~Reruns();
    Reruns(const Reruns&) = delete;
    Reruns& operator=(const Reruns&) = delete;

    /// Each ends at `max_time`, if not before. Throws if they cannot be run, or the user interrupts them.
    std::vector<RunDigest> run(const std::vector<Variation>& variations, Picoseconds max_time);

private:
    void serve(const RunPlan& plan) const;
    std::string run_one(const RunPlan& original, const Variation& variation) const;
    void redirect_streams() const;

    std::filesystem::path store_;
    /// Where standard input stood at the start, if it is a file.
    std::optional<off_t> input_offset_;
    int channel_ = -1;
    pid_t server_ = -1;
    std::size_t started_ = 0;
};

}  // namespace pmusim
