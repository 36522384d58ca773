#include "process/calls/user_buffers.hpp"

#include <algorithm>
#include <climits>

#include "process/calls/descriptors.hpp"

namespace pmusim::process::calls {

UserBuffers UserBuffers::single(UserMemory& memory, u64 address, i64 length) {
    UserBuffers buffers(memory);
    buffers.add(address, length);
    return buffers;
}

UserBuffers UserBuffers::vector(UserMemory& memory, u64 address, u64 count) {
    require(count <= IOV_MAX, EINVAL);
    UserBuffers buffers(memory);
    StructReader list(memory, address);
    for (u64 index = 0; index < count; ++index) {
        const u64 start = list.word();
        buffers.add(start, list.signed_integer(memory.model().word_size));
    }
    return buffers;
}

void UserBuffers::add(u64 address, i64 length) {
    require(length >= 0, EINVAL);
    if (const u64 taken = std::min<u64>(length, max_transfer_size - remaining_); taken > 0) {
        pieces_.push_back({address, taken});
        remaining_ += taken;
    }
}

u64 UserBuffers::accessible(u64 length, Access access) const {
    u64 done = 0;
    for (u64 index = next_; index < pieces_.size() && done < length; ++index) {
        const u64 wanted = std::min(pieces_[index].length, length - done);
        const u64 found = memory_->prepare(pieces_[index].address, wanted, access);
        done += found;
        if (found < wanted) {
            break;
        }
    }
    return done;
}

void UserBuffers::skip(u64 length) {
    length = std::min(length, remaining_);
    remaining_ -= length;
    while (length != 0) {
        Piece& piece = pieces_[next_];
        const u64 part = std::min(length, piece.length);
        piece = {piece.address + part, piece.length - part};
        length -= part;
        next_ += piece.length == 0 ? 1 : 0;
    }
}

void UserBuffers::copy_from_user(std::span<u8> bytes) {
    while (!bytes.empty()) {
        const u64 length = std::min<u64>(pieces_[next_].length, bytes.size());
        memory_->read(pieces_[next_].address, bytes.first(length));
        skip(length);
        bytes = bytes.subspan(length);
    }
}

void UserBuffers::copy_to_user(std::span<const u8> bytes) {
    while (!bytes.empty()) {
        const u64 length = std::min<u64>(pieces_[next_].length, bytes.size());
        memory_->write(pieces_[next_].address, bytes.first(length));
        skip(length);
        bytes = bytes.subspan(length);
    }
}

}  // namespace pmusim::process::calls
