#pragma once

#include "process/common/host_waits.hpp"
#include "process/files/open_file.hpp"
#include "process/files/shared_by_file.hpp"

// Guests open the host's named pipes. The data goes through the host, so host processes can take part. Guests
// at the two ends of one pipe wake each other at once, as they do with an anonymous pipe.
namespace pmusim::process {

/// Lists the guests that have one named pipe open, or wait to open it.
struct PipeUsers;
using NamedPipes = SharedByFile<PipeUsers>;

/// Tracks an open() of a named pipe, which may have to wait for the other end.
class PipeOpening final : public CallState, public HostWatch {
public:
    /// `place` is the host's path of the pipe, and `name` the guest's.
    PipeOpening(NamedPipes& pipes, HostWaits& waits, const std::string& place, std::string name, int flags);
    PipeOpening(const PipeOpening&) = delete;
    PipeOpening& operator=(const PipeOpening&) = delete;
    ~PipeOpening() override;

    void check() override;
    bool is_finished() const { return is_finished_; }
    /// Returns the file once the open has finished, or throws the open's error.
    std::shared_ptr<OpenFile> file() const;

    WaitQueue waiters;

private:
    /// Returns the error, or 0.
    int open_end();

    HostWaits& waits_;
    /// The pipe is held by an O_PATH descriptor, since it may be unlinked while the call waits.
    HostDescriptor pipe_;
    std::string name_;
    int flags_;
    std::shared_ptr<PipeUsers> users_;
    std::shared_ptr<HostFile> end_;
    int error_ = 0;
    bool is_finished_ = false;
};

}  // namespace pmusim::process
