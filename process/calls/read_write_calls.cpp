// This file has the calls that move bytes between a file and user memory.

#include <algorithm>
#include <array>
#include <climits>
#include <deque>

#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>

#include "process/calls/arguments.hpp"
#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/files/host_stream.hpp"
#include "process/tasks/signal_delivery.hpp"

namespace pmusim::process::calls {
namespace {

/// A transfer is buffered in chunks of this size. A chunk is larger than a pipe's capacity, so after a full
/// one the next will not block.
constexpr u64 chunk_size = bit(20);

/// The pieces of user memory that a call has yet to fill or drain.
class Buffers {
public:
    static Buffers single(Call& call) {
        Buffers buffers(call.memory);
        buffers.add(call[1], call.signed_word(2));
        return buffers;
    }

    static Buffers vector(Call& call) {
        require(call[2] <= IOV_MAX, EINVAL);
        Buffers buffers(call.memory);
        StructReader list = call.reader(1);
        for (u64 index = 0; index < call[2]; ++index) {
            const u64 address = list.word();
            buffers.add(address, list.signed_integer(call.word_size()));
        }
        return buffers;
    }

    u64 remaining() const { return remaining_; }
    bool first_byte_is_accessible(Access access) {
        return pieces_.empty() || memory_.prepare(pieces_.front().address, 1, access) == 1;
    }

    void skip(u64 length) {
        remaining_ -= length;
        while (length != 0) {
            Piece& piece = pieces_.front();
            const u64 part = std::min(length, piece.length);
            piece = {piece.address + part, piece.length - part};
            length -= part;
            if (piece.length == 0) {
                pieces_.pop_front();
            }
        }
    }

    /// Copies between `bytes` and the next pieces of user memory. Returns the number of bytes copied before
    /// any bad address.
    u64 copy(std::span<u8> bytes, Access access) {
        u64 done = 0;
        while (done < bytes.size()) {
            const Piece& piece = pieces_.front();
            const u64 length =
                memory_.prepare(piece.address, std::min(piece.length, bytes.size() - done), access);
            if (length == 0) {
                break;
            }
            if (access == Access::write) {
                memory_.write(piece.address, bytes.subspan(done, length));
            } else {
                memory_.read(piece.address, bytes.subspan(done, length));
            }
            done += length;
            skip(length);
        }
        return done;
    }

private:
    struct Piece {
        u64 address;
        u64 length;
    };

    explicit Buffers(UserMemory& memory) : memory_(memory) {}

    void add(u64 address, i64 length) {
        require(length >= 0, EINVAL);
        if (const u64 taken = std::min<u64>(length, max_transfer_size - remaining_); taken > 0) {
            pieces_.push_back({address, taken});
            remaining_ += taken;
        }
    }

    UserMemory& memory_;
    std::deque<Piece> pieces_;
    u64 remaining_ = 0;
};

/// Reads or writes the file, `done` bytes into the call.
using FileStep = std::function<u64(std::span<u8> bytes, u64 done)>;

struct Progress {
    u64 done = 0;
    int error = 0;
};

/// `access` is the access to user memory, so it is Access::write for a read of the file.
Progress move_bytes(Buffers& buffers, Access access, const FileStep& step) {
    Progress progress;
    try {
        u64 moved = 0;
        do {
            require(buffers.first_byte_is_accessible(access), EFAULT);
            std::vector<u8> chunk(std::min(buffers.remaining(), chunk_size));
            const std::span<u8> bytes = chunk;
            moved = access == Access::write ? buffers.copy(bytes.first(step(bytes, progress.done)), access)
                                            : step(bytes.first(buffers.copy(bytes, access)), progress.done);
            progress.done += moved;
        } while (moved == chunk_size && buffers.remaining() != 0);
    } catch (const SystemCallError& error) {
        progress.error = error.number;
    }
    return progress;
}

/// Makes one attempt at a read or a write, and blocks the call if it has to wait. `file` is null if the
/// transfer can never block.
Result transfer(Call& call, Buffers buffers, Access access, OpenFile* file, const FileStep& step) {
    call.cpu.run(Routine::file_io);
    // Another thread may have changed the list of buffers since the last attempt.
    buffers.skip(std::min(call.progress, buffers.remaining()));
    const u64 wanted = buffers.remaining();
    const bool may_wait = file != nullptr && file->can_block() && (file->flags() & O_NONBLOCK) == 0;
    if (may_wait) {
        call.wait_on(*file);
    }
    const Progress progress = move_bytes(buffers, access, step);
    call.progress += progress.done;
    charge_copy(call, progress.done);
    if (progress.error == EPIPE) {
        send_signal(call.globals, call.task, sent_by(call.task, SIGPIPE, SI_USER));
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

Result read_into(Call& call, Buffers buffers) {
    OpenFile& file = file_argument(call, 0);
    file.prepare_read(call.cpu);
    return transfer(call, std::move(buffers), Access::write, &file, [&](std::span<u8> bytes, u64) {
        if (const HostFile* host = possibly_mapped(call, file)) {
            const u64 start = position_of(*host);
            call.globals.mapped_files.write_back(*host, start, start + bytes.size());
        }
        return file.read(bytes);
    });
}

Result write_from(Call& call, Buffers buffers) {
    OpenFile& file = file_argument(call, 0);
    return transfer(call, std::move(buffers), Access::read, &file, [&](std::span<u8> bytes, u64) {
        const u64 length = file.write(bytes);
        if (const HostFile* host = possibly_mapped(call, file)) {
            const u64 end = position_of(*host);
            call.globals.mapped_files.reload(*host, end - length, end);
        }
        return length;
    });
}

Result read_at(Call& call, Buffers buffers, u64 offset) {
    HostFile& file = host_file_argument(call, 0, ESPIPE);
    return transfer(call, std::move(buffers), Access::write, nullptr, [&](std::span<u8> bytes, u64 done) {
        const u64 start = offset + done;
        call.globals.mapped_files.write_back(file, start, start + bytes.size());
        return file.read_at(start, bytes);
    });
}

Result write_at(Call& call, Buffers buffers, u64 offset) {
    const HostFile& file = host_file_argument(call, 0, ESPIPE);
    return transfer(call, std::move(buffers), Access::read, nullptr, [&](std::span<u8> bytes, u64 done) {
        const u64 start = offset + done;
        const u64 length = file.write_at(start, bytes);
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
    return read_into(call, Buffers::single(call));
}

Result readv(Call& call) {
    return read_into(call, Buffers::vector(call));
}

Result write(Call& call) {
    return write_from(call, Buffers::single(call));
}

Result writev(Call& call) {
    return write_from(call, Buffers::vector(call));
}

Result pread(Call& call) {
    return read_at(call, Buffers::single(call), call[3]);
}

Result pwrite(Call& call) {
    return write_at(call, Buffers::single(call), call[3]);
}

Result preadv(Call& call) {
    return read_at(call, Buffers::vector(call), split_offset(call));
}

Result pwritev(Call& call) {
    return write_at(call, Buffers::vector(call), split_offset(call));
}

Result getrandom(Call& call) {
    require((call[2] & ~u64{GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE}) == 0, EINVAL);
    call.arguments = {0, call[0], call[1]};
    return transfer(call, Buffers::single(call), Access::write, nullptr, [&](std::span<u8> bytes, u64) {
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
    {"pwritev", pwritev},
    {"read", read},
    {"readv", readv},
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
