#include "sim/output/perf_data.hpp"

#include <limits>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "host/file_snapshots.hpp"
#include "host/output_file.hpp"
#include "kernel/records/record_encoder.hpp"
#include "sim/output/build_id_cache.hpp"
#include "sim/output/perf_data_header.hpp"

namespace pmusim {
namespace {

constexpr u32 kernel_pid = std::numeric_limits<u32>::max();

bool needs_pipe_format(const std::string& path) {
    std::error_code failure;
    const std::filesystem::file_status status = std::filesystem::status(Destination::of(path).path, failure);
    return path == standard_output_name || is_fifo(status) || is_socket(status);
}

class StreamingWriter final : public PerfDataWriter {
public:
    explicit StreamingWriter(const RecordingSettings& settings)
        : file_(settings.path, {.is_private = true, .keeps_backup = true}),
          is_pipe_(needs_pipe_format(settings.path)),
          kernel_(settings.kernel_symbols, settings.machine),
          header_(settings, kernel_),
          fills_cache_(settings.cache_kernel_symbols),
          counts_lost_samples_(settings.counts_lost_samples) {
        formats_.reserve(settings.events.size());
        for (std::size_t index = 0; index < settings.events.size(); ++index) {
            formats_.push_back(RecordFormat::of(recorded_attributes(settings, index), std::endian::native));
        }
        file_.append(is_pipe_ ? header_.pipe_header() : header_.before_records(0));
        records_start_ = file_.size();
        write_kernel_map();
    }

    void receive(Picoseconds /*when*/, const Record& record) override {
        std::visit([this](const auto& typed) { write(typed); }, record);
    }

    u64 commit() override {
        write_lost_samples();
        // A perf that reads a pipe looks in the build-id cache at once, so the cache is filled first. A file
        // is completed first, so that the cache cannot use up the space that the file needs.
        if (is_pipe_) {
            fill_cache();
            file_.commit();
        } else {
            file_.overwrite(0, header_.before_records(file_.size() - records_start_));
            file_.append(header_.after_records(file_.size()));
            file_.commit();
            fill_cache();
        }
        return file_.size();
    }

private:
    void write(const record::Sample& sample) { emit(sample, sample.event.index); }
    void write(const record::Throttle& throttle) { emit(throttle); }
    void write(const record::Lost& lost) { emit(lost); }
    void write(const record::Comm& comm) { emit(comm); }
    void write(const record::Fork& fork) { emit(fork); }
    void write(const record::Exit& exit) { emit(exit); }

    void write(const record::Mmap& map) {
        if (mapped_files_.insert(map.path).second) {
            add_build_id(map.path);
        }
        emit(map);
    }

    void write(const record::SampleDropped& dropped) {
        if (counts_lost_samples_) {
            ++lost_samples_[dropped.event.id];
        }
    }

    /// The journal's other records never pass through a ring buffer, so perf.data does not have them.
    template <typename Other>
    void write(const Other& /*record*/) {}

    /// Models perf's `record__read_lost_samples`, which leaves every field of the sample id zero but the id.
    void write_lost_samples() {
        for (const auto& [id, count] : lost_samples_) {
            emit(record::LostSamples{.event = {.id = id}, .samples = count});
        }
    }

    void add_build_id(const std::string& path) {
        IdentifiedFile file{path, read_build_id(FileSnapshots::of_this_process().code_content(path))};
        if (file.build_id.empty()) {
            return;
        }
        if (is_pipe_) {
            file_.append(PerfDataHeader::build_id_record(file));
        } else {
            header_.add_build_id(file);
        }
        identified_.push_back(std::move(file));
    }

    /// Models perf's `perf_event__synthesize_kernel_mmap`. The path ends with the name of a symbol, and the
    /// file offset is that symbol's address, from which perf works out where the kernel was loaded.
    void write_kernel_map() {
        emit(record::KernelMmap{{.stamp = {.pid = kernel_pid},
                                 .start = kernel_.start(),
                                 .length = kernel_.size(),
                                 .file_offset = kernel_.start(),
                                 .path = fmt::format("{}{}", KernelImage::name, KernelImage::start_symbol)}});
    }

    template <typename Kind>
    void emit(const Kind& source, u32 event_index = 0) {
        encode_record(formats_.at(event_index), source, encoded_);
        file_.append({reinterpret_cast<const char*>(encoded_.data()), encoded_.size()});
    }

    /// The recording is valid without the build-id cache, so a failure here does not fail the run.
    void fill_cache() const {
        try {
            if (fills_cache_) {
                add_to_build_id_cache(kernel_, identified_);
            }
        } catch (const Error& failure) {
            tell_user("perf will not name kernel samples (-N skips its build-id cache): {}", failure.what());
        }
    }

    OutputFile file_;
    bool is_pipe_;
    KernelImage kernel_;
    PerfDataHeader header_;
    /// There is one format for each event. They differ only in fields that samples alone have.
    std::vector<RecordFormat> formats_;
    bool fills_cache_;
    bool counts_lost_samples_;
    /// The key is the id of an event.
    std::map<u64, u64> lost_samples_;
    std::set<std::string> mapped_files_;
    std::vector<IdentifiedFile> identified_;
    u64 records_start_ = 0;
    /// Each record is encoded here, which saves an allocation.
    std::vector<u8> encoded_;
};

}  // namespace

std::unique_ptr<PerfDataWriter> open_perf_data(const RecordingSettings& settings) {
    return std::make_unique<StreamingWriter>(settings);
}

}  // namespace pmusim
