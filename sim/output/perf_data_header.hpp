#pragma once

#include <string>

#include "base/architecture.hpp"
#include "sim/output/build_id.hpp"
#include "sim/output/kernel_image.hpp"
#include "sim/output/perf_data.hpp"

namespace pmusim {

/// Whether a sample with a call chain also has an empty stack of branches. Without one, perf tries to unwind
/// arm64 chains further, and a perf for another architecture warns at each mapping that it cannot.
inline bool chains_have_branch_stack(const RecordingSettings& settings) {
    const Architecture* architecture = architecture_of_uname(settings.machine);
    return architecture != nullptr && architecture->perf_extends_call_chains;
}

/// The parts of a perf.data file around its records: the header and the events before them, and the feature
/// sections after them.
class PerfDataHeader {
public:
    PerfDataHeader(const RecordingSettings& settings, const KernelImage& kernel);

    /// So that perf does not take another build of the file for it.
    void add_build_id(const IdentifiedFile& file);

    /// Its length does not depend on `records_size`.
    std::string before_records(u64 records_size) const;
    /// `offset` is where these bytes go in the file.
    std::string after_records(u64 offset) const;

    /// In the pipe format, this comes before the records, and nothing after them.
    const std::string& pipe_opening() const { return pipe_opening_; }
    /// The pipe format's counterpart of add_build_id(). It must come before the file's first mapping.
    static std::string build_id_record(const IdentifiedFile& file);

private:
    struct Feature {
        unsigned number;
        std::string body;
    };

    void make_pipe_opening(const RecordingSettings& settings);

    std::string pipe_opening_;
    std::string ids_;
    std::string attributes_;
    /// In order of number.
    std::vector<Feature> features_;
};

}  // namespace pmusim
