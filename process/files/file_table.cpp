#include "process/files/file_table.hpp"

#include <csignal>

#include <fcntl.h>

#include "process/common/system_call_error.hpp"
#include "process/files/host_changes.hpp"
#include "process/files/host_stream.hpp"

namespace pmusim::process {
namespace {

std::function<void()> fill_piped_input;

class StandardInput final : public HostFile {
public:
    using HostFile::HostFile;

    u64 read(std::span<u8> bytes) override {
        fill();
        const u64 length = HostFile::read(bytes);
        HostChanges::of_this_process().input_was_read(bytes.first(length));
        return length;
    }

    u64 peek(std::span<u8> bytes) override {
        fill();
        return HostFile::peek(bytes);
    }

    std::optional<u64> bytes_to_read() const override {
        fill();
        return HostFile::bytes_to_read();
    }

    struct stat status() const override {
        struct stat status = HostFile::status();
        if (fill_piped_input) {
            status.st_mode = S_IFIFO | S_IRUSR | S_IWUSR;
            status.st_size = status.st_blocks = 0;
        }
        return status;
    }

private:
    void fill() const {
        if (fill_piped_input && !std::exchange(is_filled_, true)) {
            fill_piped_input();
        }
    }

    mutable bool is_filled_ = false;
};

class StandardInputStream final : public HostStream {
public:
    using HostStream::HostStream;

    u64 read(std::span<u8> bytes) override {
        const u64 length = HostStream::read(bytes);
        HostChanges::of_this_process().input_was_read(bytes.first(length));
        return length;
    }
};

std::shared_ptr<OpenFile> standard_file(int number, HostWaits& host_waits) {
    HostDescriptor copy(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (struct stat status{}; fstat(number, &status) == 0 && is_stream(status)) {
        return number == STDIN_FILENO ? std::make_shared<StandardInputStream>(std::move(copy), host_waits)
                                      : std::make_shared<HostStream>(std::move(copy), host_waits);
    }
    return number == STDIN_FILENO ? std::make_shared<StandardInput>(std::move(copy), "")
                                  : std::make_shared<HostFile>(std::move(copy), "");
}

}  // namespace

void treat_standard_input_as_pipe(std::function<void()> fill) {
    fill_piped_input = std::move(fill);
}

FileTable::FileTable(HostWaits& host_waits) {
    // A write to a closed pipe must raise the signal in the guest, and leave the simulator to finish its
    // outputs.
    std::signal(SIGPIPE, SIG_IGN);
    for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        // An inherited descriptor is never close-on-exec. One that is has taken the place of a closed stream.
        if (fcntl(number, F_GETFD) == 0) {
            state_->entries[number].file = standard_file(number, host_waits);
        }
    }
}

FileTable::Entry& FileTable::at(int number) {
    require(is_open(number), EBADF);
    return state_->entries[number];
}

int FileTable::add(const Entry& entry, int lowest) {
    int number = std::max(lowest, state_->first_free);
    for (auto next = state_->entries.find(number); next != state_->entries.end() && next->first == number;
         ++next) {
        ++number;
    }
    require(static_cast<u64>(number) < limit_, EMFILE);
    state_->entries[number] = entry;
    state_->first_free = lowest <= state_->first_free ? number + 1 : state_->first_free;
    return number;
}

u64 FileTable::room() const {
    const u64 beyond_limit =
        std::distance(state_->entries.lower_bound(static_cast<int>(limit_)), state_->entries.end());
    return limit_ - (state_->entries.size() - beyond_limit);
}

void FileTable::replace(int number, const Entry& entry) {
    require(static_cast<u64>(number) < limit_, EBADF);
    if (is_open(number)) {
        close(number);
    }
    state_->entries[number] = entry;
}

void FileTable::close(int number) {
    const OpenFile& file = *at(number).file;
    if (!state_->record_locks.empty() && (file.flags() & O_PATH) == 0) {
        state_->record_locks.erase(id_of(file.status()));
    }
    state_->entries.erase(number);
    state_->first_free = std::min(state_->first_free, number);
}

std::shared_ptr<FileTable::State> FileTable::copy_state() const {
    return std::make_shared<State>(State{state_->entries, state_->first_free});
}

void FileTable::unshare() {
    if (state_.use_count() > 1) {
        state_ = copy_state();
    }
}

void FileTable::close_all() {
    state_ = std::make_shared<State>();
}

void FileTable::close_for_exec() {
    unshare();
    for (auto next = state_->entries.begin(); next != state_->entries.end();) {
        if (const auto& [number, entry] = *next++; entry.close_on_exec) {
            close(number);
        }
    }
}

}  // namespace pmusim::process
