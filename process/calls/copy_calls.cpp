// This file has the calls that move data from one file to another: sendfile, splice, tee and copy_file_range.

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include <fcntl.h>

#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/calls/paths.hpp"
#include "process/files/pipe.hpp"
#include "process/tasks/limit_checks.hpp"

namespace pmusim::process::calls {
namespace {

constexpr u64 max_bytes_per_copy = bit(16);

/// The position at which a copy reads or writes. It is an offset in user memory, or the file's own position
/// if the offset's address is 0.
class Position {
public:
    Position(Call& call, HostFile& file, u64 address, unsigned size)
        : call_(call),
          file_(file),
          address_(address),
          size_(size),
          offset_(address != 0 ? StructReader(call.memory, address).signed_integer(size)
                               : static_cast<i64>(file.seek(0, SEEK_CUR))) {
        require(offset_ >= 0, EINVAL);
    }

    u64 offset() const { return offset_; }

    void advance(u64 length) {
        if (address_ != 0) {
            call_.writer().integer(size_, offset_ + length).store(address_);
        } else {
            file_.seek(offset_ + static_cast<i64>(length), SEEK_SET);
        }
    }

private:
    Call& call_;
    HostFile& file_;
    u64 address_;
    unsigned size_;
    i64 offset_;
};

HostFile& regular_file_argument(Call& call, unsigned index) {
    HostFile& file = host_file_argument(call, index, EINVAL);
    require(S_ISREG(file.status().st_mode), EINVAL);
    return file;
}

std::vector<u8> read_part(const Call& call, HostFile& file, u64 offset, u64 length) {
    std::vector<u8> bytes(std::min(length, max_bytes_per_copy));
    call.globals.mapped_files.write_back(file, offset, offset + bytes.size());
    bytes.resize(file.read_at(offset, bytes));
    return bytes;
}

/// Writes at the file's own position. Returns the error, or 0.
int write_part(const Call& call, OpenFile& file, std::span<const u8> bytes, u64& written) {
    try {
        written =
            bytes.empty() ? 0 : file.write(writable_part(call, file, bytes, std::nullopt, call.progress));
    } catch (const SystemCallError& error) {
        return error.number;
    }
    if (auto* host = dynamic_cast<HostFile*>(&file); host != nullptr && S_ISREG(file.status().st_mode)) {
        const u64 end = host->seek(0, SEEK_CUR);
        call.globals.mapped_files.reload(*host, end - written, end);
    }
    return 0;
}

bool allows(const OpenFile& file, int forbidden_mode) {
    return (file.flags() & O_PATH) == 0 && (file.flags() & O_ACCMODE) != forbidden_mode;
}

/// Checks that the first file can be read and the second written.
void check_directions(const OpenFile& source, const OpenFile& target) {
    require(allows(source, O_WRONLY) && allows(target, O_RDONLY), EBADF);
}

Result sendfile_with(Call& call, unsigned offset_size) {
    call.cpu.run(Routine::file_io);
    OpenFile& target = file_argument(call, 0);
    check_directions(file_argument(call, 1), target);
    HostFile& source = regular_file_argument(call, 1);
    const bool is_pipe = S_ISFIFO(target.status().st_mode);
    require(is_pipe || (target.flags() & O_APPEND) == 0, EINVAL);
    require(call.signed_word(3) >= 0, EINVAL);
    const u64 wanted = std::min(call[3], max_transfer_size);
    const u64 before = call.progress;
    int error = 0;
    u64 written = 0;
    // The loop copies the whole length if it can, because callers such as libstdc++ expect that for a regular
    // file.
    do {
        Position from(call, source, call[2], offset_size);
        written = 0;
        error =
            write_part(call, target, read_part(call, source, from.offset(), wanted - call.progress), written);
        from.advance(written);
        call.progress += written;
    } while (written != 0 && call.progress < wanted);
    const bool waits = error == EAGAIN && may_wait_for(target) &&
                       (call.progress == 0 || (!is_pipe && !call.is_interrupted()));
    if (waits) {
        call.wait_on(target);
    } else if (error == EPIPE) {
        raise_broken_pipe(call);
    }
    charge_copy(call, call.progress - before);
    require(waits || call.progress != 0 || error == 0, error);
    return waits ? call.block(OnSignal::restart_if_asked) : call.progress;
}

/// One side of a splice or a tee.
struct SpliceEnd {
    OpenFile& file;
    bool is_pipe;
    /// This is set if the call gives an offset for the file.
    std::optional<Position> position;
};

SpliceEnd splice_end(Call& call, unsigned index, u64 offset_address) {
    OpenFile& file = file_argument(call, index);
    SpliceEnd end{file, S_ISFIFO(file.status().st_mode)};
    if (offset_address != 0) {
        require(!end.is_pipe, ESPIPE);
        end.position.emplace(call, host_file_argument(call, index, EINVAL), offset_address, sizeof(i64));
    }
    return end;
}

/// Returns the source's next bytes, and leaves them there.
std::vector<u8> peek_part(const Call& call, SpliceEnd& source, u64 length) {
    if (source.position) {
        return read_part(call, static_cast<HostFile&>(source.file), source.position->offset(), length);
    }
    if (const auto* host = dynamic_cast<HostFile*>(&source.file)) {
        call.globals.mapped_files.write_back(*host);
    }
    std::vector<u8> bytes(length);
    bytes.resize(source.file.peek(bytes));
    return bytes;
}

u64 write_to_end(const Call& call, SpliceEnd& target, std::span<const u8> bytes) {
    u64 written = 0;
    if (target.position) {
        auto& file = static_cast<HostFile&>(target.file);
        const u64 offset = target.position->offset();
        written = file.write_at(offset, writable_part(call, file, bytes, offset));
        call.globals.mapped_files.reload(file, offset, offset + written);
        target.position->advance(written);
    } else {
        const int error = write_part(call, target.file, bytes, written);
        require(error == 0, error);
    }
    return written;
}

/// Moves or copies what the source has and the target can take. Linux passes pages between the two, so only
/// the side that is not a pipe costs a copy.
Result splice_between(Call& call, SpliceEnd source, SpliceEnd target, u64 length, u64 flags, bool consumes) {
    require((flags & ~u64{SPLICE_F_MOVE | SPLICE_F_NONBLOCK | SPLICE_F_MORE | SPLICE_F_GIFT}) == 0, EINVAL);
    check_directions(source.file, target.file);
    require(consumes ? source.is_pipe || target.is_pipe : source.is_pipe && target.is_pipe, EINVAL);
    require(!source.is_pipe || id_of(source.file.status()) != id_of(target.file.status()), EINVAL);
    require(!S_ISDIR(source.file.status().st_mode), EINVAL);
    require(target.is_pipe ||
                ((target.file.flags() & O_APPEND) == 0 && (target.file.status().st_mode & S_IFMT) != 0),
            EINVAL);
    const auto* pipe = dynamic_cast<const PipeEnd*>(&target.file);
    length = std::min(length, pipe != nullptr ? std::max<u64>(pipe->room(), 1) : max_bytes_per_copy);
    SpliceEnd* current = &source;
    try {
        std::vector<u8> bytes = peek_part(call, source, length);
        current = &target;
        bytes.resize(write_to_end(call, target, bytes));
        if (source.position) {
            source.position->advance(bytes.size());
        } else if (consumes && !bytes.empty()) {
            source.file.read(bytes);
        }
        charge_copy(call, target.is_pipe ? 0 : bytes.size());
        return bytes.size();
    } catch (const SystemCallError& failure) {
        if (failure.number == EPIPE) {
            raise_broken_pipe(call);
        }
        const bool is_refused = current->is_pipe && (flags & SPLICE_F_NONBLOCK) != 0;
        require(failure.number == EAGAIN && may_wait_for(current->file) && !is_refused, failure.number);
    }
    call.wait_on(current->file);
    return call.block(OnSignal::restart_if_asked);
}

Result splice(Call& call) {
    call.cpu.run(Routine::file_io);
    return call[4] == 0 ? 0
                        : splice_between(call, splice_end(call, 0, call[1]), splice_end(call, 2, call[3]),
                                         call[4], call[5], true);
}

Result tee(Call& call) {
    call.cpu.run(Routine::file_io);
    return call[2] == 0 ? 0
                        : splice_between(call, splice_end(call, 0, 0), splice_end(call, 1, 0), call[2],
                                         call[3], false);
}

Result sendfile(Call& call) {
    return sendfile_with(call, call.word_size());
}

Result sendfile64(Call& call) {
    return sendfile_with(call, sizeof(i64));
}

Result copy_file_range(Call& call) {
    call.cpu.run(Routine::file_io);
    require(call[5] == 0, EINVAL);
    HostFile& source = regular_file_argument(call, 0);
    HostFile& target = file_to_change(call, 2, EINVAL);
    require(S_ISREG(target.status().st_mode), EINVAL);
    check_directions(source, target);
    require((target.flags() & O_APPEND) == 0, EBADF);
    Position from(call, source, call[1], sizeof(i64));
    Position to(call, target, call[3], sizeof(i64));
    const std::vector<u8> bytes = read_part(call, source, from.offset(), call[4]);
    const bool overlaps =
        from.offset() < to.offset() + bytes.size() && to.offset() < from.offset() + bytes.size();
    require(!overlaps || id_of(source.status()) != id_of(target.status()), EINVAL);
    const u64 length = target.write_at(to.offset(), writable_part(call, target, bytes, to.offset()));
    call.globals.mapped_files.reload(target, to.offset(), to.offset() + length);
    from.advance(length);
    to.advance(length);
    charge_copy(call, length);
    return length;
}

constexpr auto rows = std::to_array<SystemCall>({
    {"copy_file_range", copy_file_range},
    {"sendfile", sendfile},
    {"sendfile64", sendfile64},
    {"splice", splice},
    {"tee", tee},
});

}  // namespace

CallRows copy_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
