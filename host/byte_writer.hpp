#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "base/bits.hpp"

namespace pmusim {

/// Builds a piece of a binary file, in the host's byte order.
class ByteWriter {
public:
    /// Appends each value at the width of its type.
    template <typename... Values>
        requires(std::has_unique_object_representations_v<Values> && ...)
    ByteWriter& put(const Values&... values) {
        (bytes_.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
        return *this;
    }

    ByteWriter& put_bytes(std::string_view bytes) {
        bytes_ += bytes;
        return *this;
    }

    /// Appends the text and then at least one zero, so that the length appended is a multiple of `alignment`.
    ByteWriter& put_text(std::string_view text, u64 alignment = 1) {
        bytes_ += text;
        bytes_.append(padded_size(text, alignment) - text.size(), '\0');
        return *this;
    }

    /// Returns the number of bytes that put_text() appends.
    static u64 padded_size(std::string_view text, u64 alignment) {
        return align_up(text.size() + 1, alignment);
    }

    void align(u64 alignment) { bytes_.resize(align_up(bytes_.size(), alignment)); }
    u64 size() const { return bytes_.size(); }
    const std::string& bytes() const { return bytes_; }

private:
    std::string bytes_;
};

}  // namespace pmusim
