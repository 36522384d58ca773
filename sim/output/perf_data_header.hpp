#pragma once

#include <string>
#include <vector>

#include <linux/perf_event.h>

#include "sim/output/build_id.hpp"
#include "sim/output/kernel_image.hpp"
#include "sim/output/perf_data.hpp"

namespace pmusim {

/// Returns the attributes that perf.data declares for an event. Its records must be encoded to match them.
perf_event_attr recorded_attributes(const RecordingSettings& settings, std::size_t index);

/// Builds the parts of a perf.data file that surround its records. The file header, the ids and the
/// attributes come before them, and the feature sections come after them.
class PerfDataHeader {
public:
    PerfDataHeader(const RecordingSettings& settings, const KernelImage& kernel);

    /// Records a file's build id, so that perf does not resolve its samples against another build.
    void add_build_id(const IdentifiedFile& file);

    /// Returns the start of the file. Its length does not depend on `records_size`, so it can be overwritten.
    std::string before_records(u64 records_size) const;
    /// Returns the feature sections with their table, which must be written at `offset` in the file.
    std::string after_records(u64 offset) const;

    /// Returns what precedes the records in the pipe format, in which nothing follows them.
    const std::string& pipe_header() const { return pipe_header_; }
    /// Returns the record that does the work of add_build_id() in the pipe format. It must come before the
    /// file's first MMAP record.
    static std::string build_id_record(const IdentifiedFile& file);

private:
    struct Feature {
        unsigned number;
        std::string body;
    };

    void make_pipe_header(const RecordingSettings& settings);

    std::string pipe_header_;
    std::string ids_;
    std::string attributes_;
    /// The features are sorted by number, as perf expects.
    std::vector<Feature> features_;
};

}  // namespace pmusim
