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
    /// The object must be constructed before the first run, and before any output is opened.
    explicit Reruns(const RunPlan& plan);
    ~Reruns();
    Reruns(const Reruns&) = delete;
    Reruns& operator=(const Reruns&) = delete;

    /// Makes one rerun for each variation, which ends at `max_time` at the latest. Throws if the reruns
    /// cannot be made, or if the user interrupts them.
    std::vector<RunDigest> run(const std::vector<Variation>& variations, Picoseconds max_time);

private:
    void serve(const RunPlan& plan) const;
    std::string run_one(const RunPlan& original, const Variation& variation) const;
    void redirect_streams() const;

    std::filesystem::path store_;
    /// This is the initial offset of standard input, if that is a regular file.
    std::optional<off_t> input_offset_;
    int channel_ = -1;
    pid_t server_ = -1;
    std::size_t started_ = 0;
};

}  // namespace pmusim
