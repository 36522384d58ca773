#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/bits.hpp"

namespace pmusim::diagnose {

/// Reads a file, a pipe or a decompressor through a buffer that holds only what the caller is looking at.
class Input {
public:
    /// Fills the buffer with bytes from `offset` on, and returns their number, which is 0 only at the end.
    using Source = std::function<std::size_t(char* buffer, std::size_t size, u64 offset)>;

    /// If `size` is known the source can seek. Otherwise it is asked for its bytes in order.
    Input(std::string name, Source source, std::optional<u64> size);
    /// The descriptor, and the bytes, must outlive the Input.
    static Input of_descriptor(int descriptor, const std::string& name);
    static Input of_bytes(std::string_view bytes, const std::string& name);

    const std::string& name() const { return name_; }
    u64 position() const { return offset_ + start_; }

    /// Returns the next `size` bytes without passing them, or fewer at the end. They are valid until the next
    /// call.
    std::string_view peek(std::size_t size) {
        if (end_ - start_ < size) {
            fill(size);
        }
        return {buffer_.data() + start_, std::min(size, end_ - start_)};
    }

    /// Returns false if the input ends first.
    bool skip(u64 size) {
        if (size > end_ - start_) {
            return skip_unread(size);
        }
        start_ += size;
        return true;
    }

    /// Returns false if the input ends first, and throws if a pipe has already passed that place.
    bool move_to(u64 place);
    /// Returns the bytes at that place, or fewer at the end. It passes nothing that is near the position, so
    /// the parts of a header can be read in any order even from a pipe.
    std::string copy(u64 place, std::size_t size);

private:
    void fill(std::size_t size);
    bool skip_unread(u64 size);

    std::string name_;
    Source source_;
    std::optional<u64> size_;
    /// The buffer starts at `offset_` of the input, and its unread bytes run from `start_` to `end_`.
    std::string buffer_;
    u64 offset_ = 0;
    std::size_t start_ = 0;
    std::size_t end_ = 0;
};

/// Returns the content of a file that gzip or zstd has compressed as a whole. The result reads
/// from `compressed`, which must outlive it.
Input decompressed(Input& compressed);

}  // namespace pmusim::diagnose
