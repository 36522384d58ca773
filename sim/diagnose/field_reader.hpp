#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/bits.hpp"

namespace pmusim::diagnose {

/// Reads the fields of a record or a header in a file's byte order. It is RecordLayout's coder for decoding.
/// Past the end it gives zeros and empty strings, and ran_out() becomes true.
class FieldReader {
public:
    template <typename T>
    using Reference = T&;

    FieldReader(std::string_view bytes, std::endian order)
        : rest_(bytes), swaps_(order != std::endian::native) {}

    bool ran_out() const { return ran_out_; }
    std::size_t left() const { return rest_.size(); }

    template <typename Integer>
    Integer next() {
        std::make_unsigned_t<Integer> value = 0;
        if (rest_.size() < sizeof(value)) [[unlikely]] {
            run_out();
            return 0;
        }
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size has just been checked.
        std::memcpy(&value, rest_.data(), sizeof(value));
        rest_.remove_prefix(sizeof(value));
        return static_cast<Integer>(swaps_ ? swap_bytes(value) : value);
    }

    std::string_view bytes(u64 size) {
        if (size > rest_.size()) {
            run_out();
            return {};
        }
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    /// Takes `size` bytes, and returns those before the first zero.
    std::string_view padded_text(u64 size) {
        const std::string_view taken = bytes(size);
        return taken.substr(0, taken.find('\0'));
    }

    template <typename... Integers>
    void integers(Integers&... values) {
        ((values = next<Integers>()), ...);
    }

    template <typename... Integers>
    void constants(Integers... /*values*/) {
        (next<Integers>(), ...);
    }

    /// Every element takes at least 8 bytes, which bounds the length that a damaged record can claim.
    template <typename Element>
    void length(std::vector<Element>& elements) {
        const u64 count = next<u64>();
        if (count > left() / sizeof(u64)) {
            run_out();
        }
        elements.resize(ran_out_ ? 0 : count);
    }

    template <typename Integer>
    void array(std::vector<Integer>& elements, u64 count) {
        if (count > left() / sizeof(Integer)) {
            run_out();
        }
        elements.resize(ran_out_ ? 0 : count);
        for (Integer& element : elements) {
            element = next<Integer>();
        }
    }

    void text(std::string& value) {
        const std::size_t size = std::min(rest_.find('\0'), left());
        value = padded_text(std::min<u64>(align_up(size + 1, sizeof(u64)), left()));
    }

private:
    void run_out() {
        ran_out_ = true;
        rest_ = {};
    }

    std::string_view rest_;
    bool swaps_;
    bool ran_out_ = false;
};

}  // namespace pmusim::diagnose
