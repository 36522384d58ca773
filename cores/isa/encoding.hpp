#pragma once

#include <array>
#include <span>
#include <stdexcept>
#include <string_view>

#include "base/bits.hpp"

namespace pmusim {

/// A pattern is an encoding as a manual draws it, with the highest bit first. The digits 0 and 1 are fixed
/// bits, a letter marks the bits of a field, '-' matches either value, and spaces are ignored.
class Pattern {
public:
    // NOLINTNEXTLINE(google-explicit-constructor): a table row gives the pattern as a plain string
    consteval Pattern(const char* text) {
        for (const char symbol : std::string_view(text)) {
            if (symbol != ' ') {
                mask_ = mask_ << 1 | (symbol == '0' || symbol == '1' ? 1 : 0);
                value_ = value_ << 1 | (symbol == '1' ? 1 : 0);
                add_to_fields(symbol);
                ++width_;
            }
        }
        if (width_ != 16 && width_ != 32) {
            throw std::logic_error("a pattern has 16 or 32 bits");
        }
    }

    constexpr bool matches(u32 word) const { return (word & mask_) == value_; }
    constexpr u32 mask() const { return mask_; }
    constexpr u32 value() const { return value_; }
    constexpr unsigned width() const { return width_; }

    /// Returns the bits of `word` that are marked `letter`, joined in order, or 0 if the pattern lacks the
    /// letter.
    u32 extract(u32 word, char letter) const;
    /// Returns `word` with `field` in the bits that are marked `letter`.
    u32 insert(u32 word, char letter, u32 field) const;
    unsigned width_of(char letter) const;
    bool has(char letter) const { return mask_of(letter) != 0; }

private:
    static constexpr std::size_t max_fields = 12;

    consteval void add_to_fields(char symbol) {
        for (u32& field_mask : field_masks_) {
            field_mask <<= 1;
        }
        if (symbol != '0' && symbol != '1' && symbol != '-') {
            const std::size_t place = place_of(symbol);
            letters_.at(place) = symbol;
            field_masks_[place] |= 1;
        }
    }

    /// Returns the letter's index in `letters_`, or else the first free index.
    constexpr std::size_t place_of(char letter) const {
        std::size_t place = 0;
        while (place < max_fields && letters_[place] != letter && letters_[place] != 0) {
            ++place;
        }
        return place;
    }

    u32 mask_of(char letter) const { return field_masks_[place_of(letter)]; }

    std::array<char, max_fields> letters_{};
    /// The last mask stays 0, so that an absent letter finds an empty mask even if `letters_` is full.
    std::array<u32, max_fields + 1> field_masks_{};
    u32 mask_ = 0;
    u32 value_ = 0;
    unsigned width_ = 0;
};

/// This reads the fields of an instruction word through the pattern that it matched.
struct Fields {
    const Pattern& pattern;
    u32 word;

    u32 operator[](char letter) const { return pattern.extract(word, letter); }
    bool flag(char letter) const { return (*this)[letter] != 0; }
    bool has(char letter) const { return pattern.has(letter); }
    i64 signed_field(char letter) const { return sign_extend((*this)[letter], pattern.width_of(letter)); }
};

/// An encoding is one row of a decode table. Each instruction set has its own `Decoder`.
template <typename Decoder>
struct Encoding {
    std::string_view name;
    Pattern pattern;
    void (*decode)(Decoder&, const Fields&);
};

/// Returns the first row that matches, or null. A table must therefore list special cases above general ones.
template <typename Row>
const Row* find_encoding(std::span<const Row> table, u32 word) {
    for (const Row& row : table) {
        if (row.pattern.matches(word)) {
            return &row;
        }
    }
    return nullptr;
}

}  // namespace pmusim
