#pragma once

#include <charconv>
#include <optional>
#include <string_view>

#include "base/bits.hpp"

namespace pmusim {

/// Parses an unsigned number. Returns nothing unless the whole text is that number.
inline std::optional<u64> parse_digits(std::string_view text, int base) {
    u64 value = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    return failure == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Parses a decimal number, or a hexadecimal one after "0x".
inline std::optional<u64> parse_number(std::string_view text) {
    return text.starts_with("0x") ? parse_digits(text.substr(2), 16) : parse_digits(text, 10);
}

}  // namespace pmusim
