#include "process/files/named_pipes.hpp"

#include <array>
#include <csignal>
#include <list>

#include <fcntl.h>

#include "process/common/system_call_error.hpp"
#include "process/files/host_changes.hpp"
#include "process/files/host_stream.hpp"

namespace pmusim::process {

struct PipeUsers {
    std::list<OpenFile*> readers;
    std::list<OpenFile*> writers;
    std::list<PipeOpening*> waiting_readers;
    std::list<PipeOpening*> waiting_writers;

    std::list<PipeOpening*>& waiting_with(int flags) {
        return (flags & O_ACCMODE) == O_RDONLY ? waiting_readers : waiting_writers;
    }
};

namespace {

void announce_to(const std::list<OpenFile*>& ends, int code) {
    for (OpenFile* end : ends) {
        end->announce(code);
    }
}

class NamedPipeEnd final : public HostStream {
public:
    NamedPipeEnd(HostDescriptor descriptor, const std::string& name, int flags, HostWaits& waits,
                 std::shared_ptr<PipeUsers> users)
        : HostStream(std::move(descriptor), name, flags, waits),
          users_(std::move(users)),
          reads_((flags & O_ACCMODE) != O_WRONLY),
          writes_((flags & O_ACCMODE) != O_RDONLY) {
        if (reads_) {
            users_->readers.push_back(this);
        }
        if (writes_) {
            users_->writers.push_back(this);
        }
        if (!users_->readers.empty() && !users_->writers.empty()) {
            HostChanges::of_this_process().note_guests_pipe(name);
        }
    }

    ~NamedPipeEnd() override {
        users_->readers.remove(this);
        users_->writers.remove(this);
        if (reads_ && users_->readers.empty()) {
            announce_to(users_->writers, POLL_OUT);
        }
        if (writes_ && users_->writers.empty()) {
            announce_to(users_->readers, POLL_IN);
        }
    }

    u64 read(std::span<u8> bytes) override {
        const u64 length = HostStream::read(bytes);
        announce_to(users_->writers, POLL_OUT);
        return length;
    }

    u64 write(std::span<const u8> bytes) override {
        const u64 length = HostStream::write(bytes);
        announce_to(users_->readers, POLL_IN);
        return length;
    }

    int flags() const override { return HostStream::flags() | async_flag_; }

    void set_flags(int flags) override {
        HostStream::set_flags(flags & ~O_ASYNC);
        async_flag_ = flags & O_ASYNC;
    }

private:
    bool has_guest_peer() const override { return !(reads_ ? users_->writers : users_->readers).empty(); }

    std::shared_ptr<PipeUsers> users_;
    bool reads_;
    bool writes_;
    /// The host must not know of O_ASYNC, or it would signal pmusim.
    int async_flag_ = 0;
};

/// Returns whether the pipe has a writer, or has had one since this reader opened it.
bool has_had_writer(int reader) {
    if (pollfd request{reader, POLLIN, 0}; poll(&request, 1, 0) > 0) {
        return true;
    }
    // poll cannot tell a silent writer from no writer. tee can, as read could, but it consumes no data.
    std::array<int, 2> ends = {-1, -1};
    const bool has_scratch_pipe = pipe2(ends.data(), O_CLOEXEC) == 0;
    const HostDescriptor scratch_reader(ends[0]);
    const HostDescriptor scratch_writer(ends[1]);
    return has_scratch_pipe && tee(reader, scratch_writer.number(), 1, SPLICE_F_NONBLOCK) != 0;
}

}  // namespace

PipeOpening::PipeOpening(NamedPipes& pipes, HostWaits& waits, const std::string& place, std::string name,
                         int flags)
    : waits_(waits),
      pipe_(host_result(open(place.c_str(), O_PATH | O_CLOEXEC))),
      name_(std::move(name)),
      flags_(flags) {
    struct stat status{};
    host_result(fstat(pipe_.number(), &status));
    users_ = pipes.find_or_make(id_of(status));
    users_->waiting_with(flags_).push_back(this);
}

PipeOpening::~PipeOpening() {
    if (!is_finished_) {
        users_->waiting_with(flags_).remove(this);
    }
}

int PipeOpening::open_end() {
    const int host_flags = (flags_ & ~(O_ASYNC | O_NOFOLLOW)) | O_NONBLOCK | O_CLOEXEC;
    HostDescriptor descriptor(open(pipe_.path().c_str(), host_flags, 0));
    if (!descriptor.is_open()) {
        return errno;
    }
    end_ = std::make_shared<NamedPipeEnd>(std::move(descriptor), name_, flags_, waits_, users_);
    return 0;
}

void PipeOpening::check() {
    if (is_finished_) {
        return;
    }
    const int mode = flags_ & O_ACCMODE;
    const bool blocks = (flags_ & O_NONBLOCK) == 0;
    const bool had_end = end_ != nullptr;
    error_ = had_end ? 0 : open_end();
    if (error_ == ENXIO && blocks) {
        return;
    }
    if (error_ == 0 && !had_end) {
        // The host does not know of the guests that wait to write, so they open their ends before this one
        // can read an end of file.
        const auto check_all = [this](const std::list<PipeOpening*>& waiting) {
            for (PipeOpening* other : std::vector(waiting.begin(), waiting.end())) {
                if (other != this) {
                    other->check();
                }
            }
        };
        check_all(mode == O_RDONLY ? users_->waiting_writers : users_->waiting_readers);
        if (mode == O_RDWR) {
            check_all(users_->waiting_writers);
        }
    }
    if (!is_finished_ && (error_ != 0 || mode != O_RDONLY || !blocks || has_had_writer(end_->descriptor()))) {
        is_finished_ = true;
        users_->waiting_with(flags_).remove(this);
        waiters.wake_all();
    }
}

std::shared_ptr<OpenFile> PipeOpening::file() const {
    require(error_ == 0, error_);
    return end_;
}

}  // namespace pmusim::process
