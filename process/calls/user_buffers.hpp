#pragma once

#include <span>
#include <vector>

#include "process/memory/user_memory.hpp"

namespace pmusim::process::calls {

/// Holds the pieces of user memory that a call has yet to fill or drain, like Linux's `iov_iter`.
class UserBuffers {
public:
    static UserBuffers single(UserMemory& memory, u64 address, i64 length);
    /// Reads an array of `struct iovec`.
    static UserBuffers vector(UserMemory& memory, u64 address, u64 count);

    u64 remaining() const { return remaining_; }
    /// Returns how many of the next `length` bytes come before any bad address.
    u64 accessible(u64 length, Access access) const;
    /// Passes over at most `length` bytes.
    void skip(u64 length);
    /// These two move the next bytes, and throw EFAULT at a bad address.
    void copy_from_user(std::span<u8> bytes);
    void copy_to_user(std::span<const u8> bytes);

private:
    struct Piece {
        u64 address;
        u64 length;
    };

    explicit UserBuffers(UserMemory& memory) : memory_(&memory) {}

    void add(u64 address, i64 length);

    UserMemory* memory_;
    std::vector<Piece> pieces_;
    u64 next_ = 0;
    u64 remaining_ = 0;
};

}  // namespace pmusim::process::calls
