#include "sim/output/perf_data.hpp"

#include <limits>
#include <map>
#include <set>

#include <linux/perf_event.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "host/byte_writer.hpp"
#include "host/file_snapshots.hpp"
#include "host/output_file.hpp"
#include "sim/output/build_id_cache.hpp"
#include "sim/output/perf_data_header.hpp"

namespace pmusim {
namespace {

constexpr u64 record_alignment = 8;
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
          chains_have_branch_stack_(chains_have_branch_stack(settings)),
          fills_cache_(settings.cache_kernel_symbols),
          counts_lost_samples_(settings.counts_lost_samples) {
        file_.append(is_pipe_ ? header_.pipe_opening() : header_.before_records(0));
        records_start_ = file_.size();
        write_kernel_map();
    }

    void receive(Picoseconds /*when*/, const Record& record) override {
        std::visit([this](const auto& typed) { write(typed); }, record);
    }

    u64 commit() override {
        write_lost_samples();
        // The reader of a pipe looks into the cache at once, whereas a file must not lose its room to the
        // cache.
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
    void write(const record::Sample& sample) {
        const record::Stamp& stamp = sample.stamp;
        body_.put(sample.event.id, sample.pc, stamp.pid, stamp.tid, stamp.time, u64{stamp.cpu},
                  sample.period);
        if (!sample.call_chain.empty()) {
            put_call_chain(sample.call_chain);
        }
        emit(PERF_RECORD_SAMPLE,
             sample.level == Level::user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL);
    }

    void write(const record::Throttle& throttle) {
        body_.put(throttle.stamp.time, throttle.event.id, throttle.event.stream);
        put_stamp(throttle.stamp, throttle.event);
        emit(throttle.throttled ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE);
    }

    void write(const record::Lost& lost) {
        body_.put(lost.event.id, lost.records);
        put_stamp(lost.stamp, lost.event);
        emit(PERF_RECORD_LOST);
    }

    void write(const record::Comm& comm) {
        body_.put(comm.stamp.pid, comm.stamp.tid).put_text(comm.name, record_alignment);
        put_stamp(comm.stamp, comm.event);
        emit(PERF_RECORD_COMM, comm.exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
    }

    void write(const record::Mmap& map, u16 misc = PERF_RECORD_MISC_USER) {
        if (misc == PERF_RECORD_MISC_USER && mapped_files_.insert(map.path).second) {
            identify(map.path);
        }
        body_.put(map.stamp.pid, map.stamp.tid, map.start, map.length, map.file_offset);
        body_.put_text(map.path, record_alignment);
        put_stamp(map.stamp, map.event);
        emit(PERF_RECORD_MMAP, misc);
    }

    void write(const record::Fork& fork) {
        body_.put(fork.child_pid, fork.stamp.pid, fork.child_tid, fork.stamp.tid, fork.stamp.time);
        put_stamp(fork.stamp, fork.event);
        emit(PERF_RECORD_FORK);
    }

    void write(const record::Exit& exit) {
        body_.put(exit.stamp.pid, exit.parent_pid, exit.stamp.tid, exit.parent_tid, exit.stamp.time);
        put_stamp(exit.stamp, exit.event);
        emit(PERF_RECORD_EXIT);
    }

    void write(const record::SampleDropped& dropped) {
        if (counts_lost_samples_) {
            ++lost_samples_[dropped.event.id];
        }
    }

    /// The other records are the truth, which perf does not see.
    template <typename Truth>
    void write(const Truth& /*record*/) {}

    // Models perf's record__read_lost_samples, which stamps these records with nothing but the id.
    void write_lost_samples() {
        for (const auto& [id, count] : lost_samples_) {
            body_.put(count);
            put_stamp({}, {.id = id});
            emit(PERF_RECORD_LOST_SAMPLES);
        }
    }

    void identify(const std::string& path) {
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

    // In a kernel's map, the offset is the address of the symbol that ends its name.
    void write_kernel_map() {
        write(record::Mmap{.stamp = {.pid = kernel_pid},
                           .start = kernel_.start(),
                           .length = kernel_.size(),
                           .file_offset = kernel_.start(),
                           .path = fmt::format("{}{}", KernelImage::name, KernelImage::start_symbol)},
              PERF_RECORD_MISC_KERNEL);
    }

    void put_call_chain(const std::vector<u64>& chain) {
        body_.put(u64{chain.size()});
        for (const u64 address : chain) {
            body_.put(address);
        }
        if (chains_have_branch_stack_) {
            body_.put(u64{0});
        }
    }

    /// What ends every record but a sample.
    void put_stamp(const record::Stamp& stamp, const record::EventId& event) {
        body_.put(stamp.pid, stamp.tid, stamp.time, u64{stamp.cpu}, event.id);
    }

    void emit(perf_event_type type, u16 misc = 0) {
        const perf_event_header header{type, misc, static_cast<u16>(sizeof(header) + body_.size())};
        file_.append(ByteWriter().put(header).bytes());
        file_.append(body_.bytes());
        body_.clear();
    }

    // The recording is sound without the cache, so a failure here does not fail the run.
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
    bool chains_have_branch_stack_;
    bool fills_cache_;
    bool counts_lost_samples_;
    /// By event id.
    std::map<u64, u64> lost_samples_;
    std::set<std::string> mapped_files_;
    std::vector<IdentifiedFile> identified_;
    u64 records_start_ = 0;
    ByteWriter body_;
};

}  // namespace

std::unique_ptr<PerfDataWriter> open_perf_data(const RecordingSettings& settings) {
    return std::make_unique<StreamingWriter>(settings);
}

}  // namespace pmusim
