#pragma once

#include "tests/cores/isa/oracle/guests/layout.h"
#include "tests/cores/isa/oracle/oracle.hpp"

namespace pmusim::test::oracle {

struct Range {
    u64 start = 0;
    u64 size = 0;

    constexpr u64 end() const { return start + size; }
    constexpr bool contains(Range other) const {
        return other.start >= start && other.start < end() && other.end() <= end();
    }
    constexpr bool overlaps(Range other) const { return other.start < end() && start < other.end(); }
    constexpr bool operator==(const Range&) const = default;
};

inline constexpr Range code_area{oracle_code_address, oracle_code_size};
inline constexpr Range data_area{oracle_data_address, oracle_data_size};

struct State {
    Registers registers;
    /// These are the contents of the data area.
    Bytes data;
};

struct Word {
    const Row* row = nullptr;
    u32 value = 0;
    Location location;
    Bytes bytes;
};

/// A case is a straight line of words that run once each, and then a trap. Only the last word can be a branch
/// that is taken.
struct TestCase {
    State start;
    std::vector<Word> words;
    /// This is a breakpoint where the words lead or, if it has a row, a word that must be refused.
    Word stop;

    Bytes code() const {
        Bytes all;
        for (const Word& word : words) {
            all.insert(all.end(), word.bytes.begin(), word.bytes.end());
        }
        return all;
    }
};

inline Word breakpoint_at(const Target& target, Location location) {
    return {.location = location, .bytes = target.breakpoint(location.mode, 0)};
}

/// Returns what the code area holds where a case puts nothing. It is breakpoints with random immediates,
/// which also serve as literals.
inline Bytes code_filler(const Target& target) {
    Random random(0, "background");
    Bytes bytes;
    while (bytes.size() < code_area.size) {
        const Bytes breakpoint = target.breakpoint(0, random.next());
        bytes.insert(bytes.end(), breakpoint.begin(), breakpoint.end());
    }
    return bytes;
}

}  // namespace pmusim::test::oracle
