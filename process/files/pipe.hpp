#pragma once

#include <array>
#include <memory>

#include "process/files/open_file.hpp"

namespace pmusim::process {

/// A PipeEnd is one end of a pipe that lives in the model, so that waiting on it takes simulated time. As in
/// Linux, the pipe is a ring of pages, and a write shares the last page only if it fits there.
class PipeEnd final : public OpenFile {
public:
    struct Pipe;

    PipeEnd(std::shared_ptr<Pipe> pipe, int flags);
    PipeEnd(const PipeEnd&) = delete;
    PipeEnd& operator=(const PipeEnd&) = delete;
    ~PipeEnd() override;

    u64 read(std::span<u8> bytes) override;
    u64 peek(std::span<u8> bytes) override;
    u64 write(std::span<const u8> bytes) override;
    int readiness() const override;
    struct stat status() const override;
    std::string name() const override;
    std::optional<u64> bytes_to_read() const override;
    int flags() const override { return flags_; }
    void set_flags(int flags) override;

    /// These two serve F_GETPIPE_SZ and F_SETPIPE_SZ.
    u64 capacity() const;
    void set_capacity(u64 bytes);
    /// Returns the size of the pages that are still free.
    u64 room() const;

private:
    bool reads() const;
    OpenFile* other_end() const;

    std::shared_ptr<Pipe> pipe_;
    int flags_;
};

/// Returns the read end and the write end of a new pipe. With O_DIRECT, the pipe carries packets.
std::array<std::shared_ptr<OpenFile>, 2> make_pipe(int status_flags, u64 inode);

}  // namespace pmusim::process
