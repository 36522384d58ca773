// This file has the calls that move bytes between a file and user memory.

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/uio.h>

#include "process/calls/arguments.hpp"
#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/calls/socket_message_calls.hpp"
#include "process/calls/user_buffers.hpp"
#include "process/files/host_stream.hpp"
#include "process/files/pipe.hpp"
#include "process/sockets/socket.hpp"
#include "process/tasks/limit_checks.hpp"
#include "process/tasks/signal_file.hpp"

namespace pmusim::process::calls {
namespace {

/// A transfer is buffered in chunks of this size. No pipe holds more, so after a full chunk the next will not
/// block.
constexpr u64 chunk_size = bit(20);

UserBuffers single_buffer(Call& call) {
    return UserBuffers::single(call.memory, call[1], call.signed_word(2));
}

UserBuffers listed_buffers(Call& call) {
    return UserBuffers::vector(call.memory, call[1], call[2]);
}

/// Reads or writes the file, `done` bytes into the call.
using FileStep = std::function<u64(std::span<u8> bytes, u64 done)>;

struct Progress {
    u64 done = 0;
    int error = 0;
};

/// Returns how many bytes to buffer at once. A call that waits for a pipe is made many times, so each attempt
/// must copy no more than the pipe can take or give.
u64 chunk_size_for(const OpenFile* file, const UserBuffers& buffers, Access access) {
    const auto* pipe = buffers.remaining() > page_size ? dynamic_cast<const PipeEnd*>(file) : nullptr;
    if (pipe == nullptr) {
        return chunk_size;
    }
    // A write's odd part may join the pipe's last page, and the extra page makes a write that fills the pipe
    // short.
    return access == Access::write ? pipe->capacity() + 1
                                   : pipe->room() + page_size + offset_in_page(buffers.remaining());
}

/// `access` is the access to user memory, so it is Access::write for a read of the file.
Progress move_bytes(UserBuffers& buffers, Access access, u64 most, const FileStep& step) {
    Progress progress;
    try {
        u64 moved = 0;
        do {
            // A read faults in only the pages that it fills.
            const u64 wanted = std::min(buffers.remaining(), most);
            const u64 usable =
                buffers.accessible(access == Access::write ? std::min<u64>(wanted, 1) : wanted, access);
            require(usable != 0 || wanted == 0, EFAULT);
            std::vector<u8> chunk(access == Access::write ? wanted : usable);
            if (access == Access::write) {
                moved = buffers.accessible(step(chunk, progress.done), access);
                buffers.copy_to_user(std::span(chunk).first(moved));
            } else {
                buffers.copy_from_user(chunk);
                moved = step(chunk, progress.done);
            }
            progress.done += moved;
        } while (moved == most && buffers.remaining() != 0);
    } catch (const SystemCallError& error) {
        progress.error = error.number;
    }
    return progress;
}

/// Makes one attempt at a read or a write, and blocks the call if it has to wait. `file` is null if the
/// transfer can never block. `flags` are those of preadv2.
Result transfer(Call& call, UserBuffers buffers, Access access, OpenFile* file, int flags,
                const FileStep& step) {
    call.cpu.run(Routine::file_io);
    // Another thread may have changed the list of buffers since the last attempt.
    buffers.skip(call.progress);
    const u64 wanted = buffers.remaining();
    const bool may_wait = file != nullptr && may_wait_for(*file) && (flags & RWF_NOWAIT) == 0;
    if (may_wait) {
        call.wait_on(*file);
    }
    const Progress progress = move_bytes(buffers, access, chunk_size_for(file, buffers, access), step);
    call.progress += progress.done;
    charge_copy(call, progress.done);
    if (progress.error == EPIPE) {
        raise_broken_pipe(call);
    }

    // A read returns whatever is available. A write to a pipe, a socket or a terminal continues until it is
    // complete.
    const bool is_short = access == Access::read && progress.error == 0 && progress.done < wanted &&
                          may_wait && is_stream(file->status());
    const bool has_read = access == Access::write && call.progress != 0;
    const bool waits = is_short || (may_wait && progress.error == EAGAIN && !has_read);
    if (waits && (call.progress == 0 || !call.is_interrupted())) {
        call.task.woken |= (file->readiness() & POLLOUT) != 0 && is_short;
        return call.block(OnSignal::restart_if_asked);
    }
    require(call.progress != 0 || progress.error == 0, progress.error);
    return call.progress;
}

/// Returns the file if it is a regular host file that a shared mapping may cover, and otherwise null.
const HostFile* possibly_mapped(const Call& call, const OpenFile& file) {
    const auto* host = call.globals.mapped_files.empty() ? nullptr : dynamic_cast<const HostFile*>(&file);
    return host != nullptr && S_ISREG(host->status().st_mode) ? host : nullptr;
}

u64 position_of(const HostFile& file) {
    return host_result(::lseek(file.descriptor(), 0, SEEK_CUR));
}

/// A call that waits on a socket has a state, which holds the socket even if its descriptor has been closed.
bool is_on_socket(Call& call) {
    return call.state ||
           dynamic_cast<Socket*>(call.process().files.at(call.integer(0)).file.get()) != nullptr;
}

int message_flags(int flags) {
    return (flags & RWF_NOWAIT) != 0 ? MSG_DONTWAIT : 0;
}

Result read_into(Call& call, UserBuffers buffers, int flags = 0) {
    if (is_on_socket(call)) {
        return buffers.remaining() == 0 ? 0 : read_socket(call, std::move(buffers), message_flags(flags));
    }
    OpenFile& file = file_argument(call, 0);
    if (auto* signals = dynamic_cast<SignalFile*>(&file)) {
        signals->note_caller(call.task.id.pid, call.task.id.tid);
        return transfer(call, std::move(buffers), Access::write, &file, flags,
                        [&](std::span<u8> bytes, u64) { return signals->take_signals(call, bytes); });
    }
    file.prepare_read(call.cpu);
    return transfer(call, std::move(buffers), Access::write, &file, flags, [&](std::span<u8> bytes, u64) {
        if (const HostFile* host = possibly_mapped(call, file)) {
            const u64 start = position_of(*host);
            call.globals.mapped_files.write_back(*host, start, start + bytes.size());
        }
        return file.read(bytes);
    });
}

Result write_from(Call& call, UserBuffers buffers, int flags = 0) {
    if (is_on_socket(call)) {
        return write_socket(call, std::move(buffers), message_flags(flags));
    }
    OpenFile& file = file_argument(call, 0);
    return transfer(call, std::move(buffers), Access::read, &file, flags, [&](std::span<u8> bytes, u64 done) {
        const u64 length = file.write(writable_part(call, file, bytes, std::nullopt, done));
        if (const HostFile* host = possibly_mapped(call, file)) {
            const u64 end = position_of(*host);
            call.globals.mapped_files.reload(*host, end - length, end);
        }
        return length;
    });
}

Result read_at(Call& call, UserBuffers buffers, u64 offset) {
    HostFile& file = host_file_argument(call, 0, ESPIPE);
    return transfer(call, std::move(buffers), Access::write, nullptr, 0, [&](std::span<u8> bytes, u64 done) {
        const u64 start = offset + done;
        call.globals.mapped_files.write_back(file, start, start + bytes.size());
        return file.read_at(start, bytes);
    });
}

Result write_at(Call& call, UserBuffers buffers, u64 offset) {
    HostFile& file = host_file_argument(call, 0, ESPIPE);
    return transfer(call, std::move(buffers), Access::read, nullptr, 0, [&](std::span<u8> bytes, u64 done) {
        const u64 start = offset + done;
        const u64 length = file.write_at(start, writable_part(call, file, bytes, start, done));
        call.globals.mapped_files.reload(file, start, start + length);
        return length;
    });
}

/// Returns the offset of preadv and pwritev. On a 32-bit port its low word comes first, whatever the byte
/// order.
u64 split_offset(const Call& call) {
    return call.word_size() == sizeof(u64) ? call[3] : call[3] | call[4] << 32;
}

Result read(Call& call) {
    return read_into(call, single_buffer(call));
}

Result readv(Call& call) {
    return read_into(call, listed_buffers(call));
}

Result write(Call& call) {
    return write_from(call, single_buffer(call));
}

Result writev(Call& call) {
    return write_from(call, listed_buffers(call));
}

Result pread(Call& call) {
    return read_at(call, single_buffer(call), call[3]);
}

Result pwrite(Call& call) {
    return write_at(call, single_buffer(call), call[3]);
}

Result preadv(Call& call) {
    return read_at(call, listed_buffers(call), split_offset(call));
}

Result pwritev(Call& call) {
    return write_at(call, listed_buffers(call), split_offset(call));
}

/// Returns the flags of preadv2 and pwritev2. The model has no disk, so only two of them have an effect.
int transfer_flags(const Call& call) {
    require((call.integer(5) & ~(RWF_HIPRI | RWF_DSYNC | RWF_SYNC | RWF_NOWAIT | RWF_APPEND)) == 0,
            EOPNOTSUPP);
    return call.integer(5);
}

constexpr u64 at_own_position = ~u64{0};

Result preadv2(Call& call) {
    const int flags = transfer_flags(call);
    return split_offset(call) == at_own_position ? read_into(call, listed_buffers(call), flags)
                                                 : preadv(call);
}

Result pwritev2(Call& call) {
    const int flags = transfer_flags(call);
    const bool uses_position = split_offset(call) == at_own_position;
    auto* file = (flags & RWF_APPEND) != 0 ? dynamic_cast<HostFile*>(&file_argument(call, 0)) : nullptr;
    if (file != nullptr && S_ISREG(file->status().st_mode)) {
        if (!uses_position) {
            return write_at(call, listed_buffers(call), file->status().st_size);
        }
        file->seek(0, SEEK_END);
    }
    return uses_position ? write_from(call, listed_buffers(call), flags) : pwritev(call);
}

/// The pages are copied, where Linux lends them to the pipe.
Result vmsplice(Call& call) {
    require((call[3] & ~u64{SPLICE_F_MOVE | SPLICE_F_NONBLOCK | SPLICE_F_MORE | SPLICE_F_GIFT}) == 0, EINVAL);
    OpenFile& pipe = file_argument(call, 0);
    UserBuffers buffers = listed_buffers(call);
    require(S_ISFIFO(pipe.status().st_mode), EBADF);
    const bool reads = (pipe.flags() & O_ACCMODE) == O_RDONLY;
    call.cpu.run(Routine::file_io);
    call.wait_on(pipe);
    const Access access = reads ? Access::write : Access::read;
    const Progress progress =
        move_bytes(buffers, access, chunk_size_for(&pipe, buffers, access),
                   [&](std::span<u8> bytes, u64) { return reads ? pipe.read(bytes) : pipe.write(bytes); });
    if (progress.done == 0 && progress.error == EAGAIN && (call[3] & SPLICE_F_NONBLOCK) == 0) {
        return call.block(OnSignal::restart_if_asked);
    }
    if (progress.error == EPIPE) {
        raise_broken_pipe(call);
    }
    require(progress.done != 0 || progress.error == 0, progress.error);
    charge_copy(call, reads ? progress.done : 0);
    return progress.done;
}

Result getrandom(Call& call) {
    require((call[2] & ~u64{GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE}) == 0, EINVAL);
    call.arguments = {0, call[0], call[1]};
    return transfer(call, single_buffer(call), Access::write, nullptr, 0, [&](std::span<u8> bytes, u64) {
        fill_randomly(bytes, call.globals.random);
        return bytes.size();
    });
}

Result pread64(Call& call) {
    return pread(with_wide_argument(call, 3));
}

Result pwrite64(Call& call) {
    return pwrite(with_wide_argument(call, 3));
}

constexpr auto rows = std::to_array<SystemCall>({
    {"getrandom", getrandom},
    {"preadv", preadv},
    {"preadv2", preadv2},
    {"pwritev", pwritev},
    {"pwritev2", pwritev2},
    {"read", read},
    {"readv", readv},
    {"vmsplice", vmsplice},
    {"write", write},
    {"writev", writev},
});

constexpr auto rows_32_bit = std::to_array<SystemCall>({
    {"pread64", pread64},
    {"pwrite64", pwrite64},
});

constexpr auto rows_64_bit = std::to_array<SystemCall>({
    {"pread64", pread},
    {"pwrite64", pwrite},
});

}  // namespace

CallRows read_write_calls() {
    return {rows, rows_32_bit, rows_64_bit};
}

}  // namespace pmusim::process::calls
