#include <algorithm>
#include <climits>
#include <deque>

#include <fcntl.h>
#include <sys/random.h>

#include "kernel/process/calls/calls.hpp"
#include "kernel/process/calls/descriptors.hpp"
#include "kernel/process/signals/delivery.hpp"

namespace pmusim::process::calls {
namespace {

/// The most that the host holds at once. It is more than a pipe does, so a full chunk means that asking for
/// another will not wait.
constexpr u64 chunk_size = bit(20);
constexpr u64 kilobyte = 1024;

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
    bool starts_well(Access access) {
        return pieces_.empty() || memory_.prepare(pieces_.front().address, 1, access) == 1;
    }

    /// Between `bytes` and the next pieces. Returns how many there were before a bad address.
    u64 copy(std::span<u8> bytes, Access access) {
        u64 done = 0;
        while (done < bytes.size()) {
            Piece& piece = pieces_.front();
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
            piece = {piece.address + length, piece.length - length};
            if (piece.length == 0) {
                pieces_.pop_front();
            }
        }
        remaining_ -= done;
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
        if (length > 0) {
            pieces_.push_back({address, static_cast<u64>(length)});
            remaining_ += length;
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

/// `access` is what is done to user memory.
Progress move_bytes(Buffers& buffers, Access access, const FileStep& step) {
    Progress progress;
    try {
        u64 moved = 0;
        do {
            require(buffers.starts_well(access), EFAULT);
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

Result transfer(Call& call, Buffers buffers, Access access, const FileStep& step) {
    call.cpu.run(Routine::file_io);
    const Progress progress = move_bytes(buffers, access, step);
    if (progress.done != 0) {
        call.cpu.run(Routine::copy_kilobyte, divide_rounding_up(progress.done, kilobyte));
        return progress.done;
    }
    if (progress.error == EAGAIN && (file_argument(call, 0).flags() & O_NONBLOCK) == 0) {
        return call.block(OnSignal::restart_if_asked);
    }
    if (progress.error == EPIPE) {
        send_signal(call.system, call.task, sent_by(call.task, SIGPIPE, SI_USER));
    }
    require(progress.error == 0, progress.error);
    return 0;
}

Result read_into(Call& call, Buffers buffers) {
    OpenFile& file = file_argument(call, 0);
    return transfer(call, std::move(buffers), Access::write,
                    [&](std::span<u8> bytes, u64) { return file.read(bytes); });
}

Result write_from(Call& call, Buffers buffers) {
    OpenFile& file = file_argument(call, 0);
    return transfer(call, std::move(buffers), Access::read,
                    [&](std::span<u8> bytes, u64) { return file.write(bytes); });
}

}  // namespace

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
    HostFile& file = host_file_argument(call, 0, ESPIPE);
    return transfer(call, Buffers::single(call), Access::write,
                    [&](std::span<u8> bytes, u64 done) { return file.read_at(call[3] + done, bytes); });
}

Result pwrite(Call& call) {
    const int descriptor = host_file_argument(call, 0, ESPIPE).descriptor();
    return transfer(call, Buffers::single(call), Access::read, [&](std::span<u8> bytes, u64 done) {
        return host_result(::pwrite(descriptor, bytes.data(), bytes.size(), call[3] + done));
    });
}

Result getrandom(Call& call) {
    require((call[2] & ~u64{GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE}) == 0, EINVAL);
    call.arguments = {0, call[0], call[1]};
    return transfer(call, Buffers::single(call), Access::write, [&](std::span<u8> bytes, u64) {
        fill_randomly(bytes, call.system.random);
        return bytes.size();
    });
}

}  // namespace pmusim::process::calls
