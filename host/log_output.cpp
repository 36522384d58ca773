#include "host/log_output.hpp"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstring>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.hpp"
#include "host/host_descriptor.hpp"
#include "host/host_use.hpp"
#include "host/output_file.hpp"
#include "host/terminal.hpp"
#include "host/text_table.hpp"

namespace pmusim {
namespace {

static_assert(log_level_names.size() == spdlog::level::n_levels &&
              static_cast<int>(LogLevel::off) == spdlog::level::off);

constexpr const char* messages_name = "pmusim";

spdlog::level::level_enum to_spdlog(LogLevel level) {
    return static_cast<spdlog::level::level_enum>(level);
}

LogLevel parse_level(std::string_view name) {
    // spdlog has two spellings of these levels.
    const std::string_view usual = name == "warning" ? "warn" : name == "err" ? "error" : name;
    const auto* found = std::ranges::find(log_level_names, usual);
    if (found == log_level_names.end()) {
        throw Error("--log has no level '{}'; the levels are {}, as in 'debug' or 'perf=debug,syscall=trace'",
                    name, fmt::join(log_level_names, ", "));
    }
    return static_cast<LogLevel>(found - log_level_names.begin());
}

std::size_t parse_subsystem(std::string_view name) {
    const auto* found = std::ranges::find(subsystem_names, name);
    if (found == subsystem_names.end()) {
        throw Error("--log has no subsystem '{}'; the subsystems are {}", name,
                    fmt::join(subsystem_names, ", "));
    }
    return found - subsystem_names.begin();
}

std::string_view payload_of(const spdlog::details::log_msg& message) {
    return {message.payload.data(), message.payload.size()};
}

/// The loggers' payloads are whole lines, so the sinks use none of spdlog's patterns, which show host time.
using Sink = spdlog::sinks::base_sink<spdlog::details::null_mutex>;

/// Shows pmusim's own messages to the user. They may have several lines.
class MessageSink final : public Sink {
protected:
    void sink_it_(const spdlog::details::log_msg& message) override {
        write_to_stderr(printable(payload_of(message)) + '\n');
    }
    void flush_() override {}
};

/// Holds an error number in memory that forked workers share with their parent.
class SharedError {
public:
    SharedError() {
        void* memory =
            mmap(nullptr, sizeof *number_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) {
            throw std::bad_alloc();
        }
        number_ = new (memory) std::atomic<int>(0);
    }
    ~SharedError() { munmap(number_, sizeof *number_); }
    SharedError(const SharedError&) = delete;
    SharedError& operator=(const SharedError&) = delete;

    int get() const { return number_->load(); }
    void set(int number) { number_->store(number); }

private:
    std::atomic<int>* number_ = nullptr;
};

/// Opens the file, or copies stderr's descriptor, since a sweep's workers point their stderr elsewhere.
HostDescriptor open_log(const std::optional<std::string>& path) {
    const auto copy = [](int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1); };
    if (!path) {
        return HostDescriptor(copy(STDERR_FILENO));
    }
    const Destination destination = Destination::of(*path);
    check_destination(*path, destination);
    const int flags = O_WRONLY | O_APPEND | O_CLOEXEC | (destination.is_replaceable ? O_CREAT | O_TRUNC : 0);
    const int descriptor = destination.descriptor ? copy(*destination.descriptor)
                                                  : open(destination.path.c_str(), flags, DEFFILEMODE);
    if (descriptor < 0) {
        throw Error("cannot write '{}': {}", *path, std::strerror(errno));
    }
    return HostDescriptor(descriptor);
}

/// Writes each payload as exactly one line. After a failure, it writes no more in any process.
class LineSink final : public Sink {
public:
    explicit LineSink(std::optional<std::string> path) : path_(std::move(path)), file_(open_log(path_)) {}

    bool is_stderr() const { return is_same_file(file_.path(), descriptor_path(STDERR_FILENO)); }
    void set_label(std::string_view label) { label_ = fmt::format("[{}] ", label); }

    void check() const {
        const int error = error_.get();
        // Only a signal that ends the run interrupts a write. As with messages, stderr may have no reader.
        const bool is_harmless = error == EINTR || (!path_ && (error == EPIPE || error == EBADF));
        if (error != 0 && !is_harmless) {
            throw Error("cannot write {}: {}", path_ ? fmt::format("'{}'", *path_) : "the log",
                        std::strerror(error));
        }
    }

protected:
    void sink_it_(const spdlog::details::log_msg& message) override {
        if (error_.get() != 0) {
            return;
        }
        std::string line = label_ + printable_line(payload_of(message));
        // A pipe may mix a longer write with those of other workers.
        if (constexpr std::string_view ellipsis = "..."; line.size() >= PIPE_BUF) {
            line.resize(PIPE_BUF - 1 - ellipsis.size());
            line += ellipsis;
        }
        line += '\n';
        // Past the limit the run is about to fail, and the message that says so is still written.
        const bool is_message = message.logger_name == messages_name;
        if ((is_message || charge(line.size())) && !write_all(file_.number(), line)) {
            error_.set(errno);
        }
    }
    void flush_() override {}

private:
    /// Counts the bytes toward the run's limit on files, and returns whether they are within it.
    bool charge(u64 bytes) const {
        if (!path_) {
            return true;
        }
        HostUse& use = HostUse::of_this_process();
        const bool fits = bytes <= use.room_to_write();
        use.count_written(bytes);
        return fits;
    }

    std::optional<std::string> path_;
    HostDescriptor file_;
    std::string label_;
    SharedError error_;
};

class SpdlogOutput final : public LogOutput {
public:
    static SpdlogOutput& of_this_process() {
        static SpdlogOutput output;
        return output;
    }

    void write(const LogLine& line) override {
        spdlog::logger& logger = subsystems_.at(static_cast<std::size_t>(line.subsystem));
        const Nanoseconds time = line.time / picoseconds_per_nanosecond;
        logger.log(to_spdlog(line.level), "{}.{:09} {} {} {}: {}", time / nanoseconds_per_second,
                   time % nanoseconds_per_second, line.cpu ? fmt::format("cpu{}", *line.cpu) : "-",
                   logger.name(), log_level_names.at(static_cast<std::size_t>(line.level)), line.text);
    }

    void tell_user(std::string_view message) override { messages_.info("{}: {}", messages_.name(), message); }

    void start(const LogLevels& levels, const std::optional<std::string>& path) {
        lines_ = std::make_shared<LineSink>(path);
        if (lines_->is_stderr()) {
            ProgressLine::suppress();
        } else if (path) {
            messages_.sinks().push_back(lines_);
        }
        for (std::size_t index = 0; index < levels.size(); ++index) {
            subsystems_.emplace_back(std::string(subsystem_names[index]), lines_)
                .set_level(to_spdlog(levels[index]));
            const u64 all_but_off = low_mask(static_cast<unsigned>(LogLevel::off));
            process_log.enabled_levels[index] = all_but_off & ~low_mask(static_cast<unsigned>(levels[index]));
        }
    }

    /// Returns null until start().
    LineSink* lines() const { return lines_.get(); }

private:
    spdlog::logger messages_{messages_name, std::make_shared<MessageSink>()};
    /// The loggers are in the order of Subsystem.
    std::vector<spdlog::logger> subsystems_;
    std::shared_ptr<LineSink> lines_;
};

}  // namespace

LogLevels parse_log_levels(std::string_view spec) {
    LogLevel of_the_rest = LogLevel::off;
    std::array<std::optional<LogLevel>, subsystem_names.size()> named;
    for (std::size_t start = 0; start <= spec.size();) {
        const std::string_view item = spec.substr(start, spec.find(',', start) - start);
        start += item.size() + 1;
        if (const std::size_t equals = item.find('='); equals != std::string_view::npos) {
            const std::size_t subsystem = parse_subsystem(item.substr(0, equals));
            named[subsystem] = parse_level(item.substr(equals + 1));
        } else {
            of_the_rest = parse_level(item);
        }
    }
    LogLevels levels{};
    std::ranges::transform(named, levels.begin(),
                           [&](std::optional<LogLevel> level) { return level.value_or(of_the_rest); });
    return levels;
}

void connect_log() {
    process_log.output = &SpdlogOutput::of_this_process();
}

void start_log(const LogLevels& levels, const std::optional<std::string>& path) {
    connect_log();
    SpdlogOutput::of_this_process().start(levels, path);
}

void label_log_lines(std::string_view label) {
    if (LineSink* lines = SpdlogOutput::of_this_process().lines()) {
        lines->set_label(label);
    }
}

void check_log() {
    if (const LineSink* lines = SpdlogOutput::of_this_process().lines()) {
        lines->check();
    }
}

}  // namespace pmusim
