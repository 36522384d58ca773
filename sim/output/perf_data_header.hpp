#pragma once

#include <map>
#include <string>

#include "sim/output/build_id.hpp"
#include "sim/output/kernel_image.hpp"
#include "sim/output/perf_data.hpp"

namespace pmusim {

/// Builds the parts of a perf.data file that surround its records. The file header, the ids and the
/// attributes come before them, and the feature sections come after them.
class PerfDataHeader {
public:
    PerfDataHeader(const RecordingSettings& settings, const KernelImage& kernel);

    /// Records a file's build id, so that perf does not resolve its samples against another build.
    void add_build_id(const IdentifiedFile& file);

    /// These two set features that are known only at the end. They leave the length of pipe_header() as it
    /// is.
    void set_sample_times(Nanoseconds first, Nanoseconds last);
    void set_compression(int level, double ratio);

    /// Returns the start of the file. Its length does not depend on `records_size`, so it can be overwritten.
    std::string before_records(u64 records_size) const;
    /// Returns the feature sections with their table, which must be written at `offset` in the file.
    std::string after_records(u64 offset) const;

    /// Returns what precedes the records in the pipe format, in which nothing follows them.
    std::string pipe_header() const;
    /// Returns the record that does the work of add_build_id() in the pipe format. It must come before the
    /// file's first MMAP record.
    static std::string build_id_record(const IdentifiedFile& file);

private:
    /// In the pipe format, these records describe the events.
    std::string event_records_;
    std::string ids_;
    std::string attributes_;
    /// The key is the feature's number, and the value its body.
    std::map<unsigned, std::string> features_;
};

}  // namespace pmusim
