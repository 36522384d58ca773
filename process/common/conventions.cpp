#include "process/common/conventions.hpp"

#include <algorithm>
#include <array>

#include <fcntl.h>

namespace pmusim::process {
namespace {

using Side = int NumberPair::*;

int renumber(std::span<const NumberPair> rows, int number, Side from, Side to) {
    const auto row = std::ranges::find(rows, number, from);
    return row != rows.end() ? (*row).*to : number;
}

int move_bits(std::span<const NumberPair> rows, int flags, Side from, Side to) {
    int unlisted = flags;
    int moved = 0;
    for (const NumberPair& row : rows) {
        unlisted &= ~(row.guest | row.host);
        moved |= (flags & row.*from) != 0 ? row.*to : 0;
    }
    return unlisted | moved;
}

}  // namespace

int Numbers::to_host(int guest) const {
    return renumber(rows, guest, &NumberPair::guest, &NumberPair::host);
}

int Numbers::to_guest(int host) const {
    return renumber(rows, host, &NumberPair::host, &NumberPair::guest);
}

int Flags::to_host(u64 guest) const {
    return move_bits(rows, static_cast<int>(guest), &NumberPair::guest, &NumberPair::host);
}

u32 Flags::to_guest(int host) const {
    return move_bits(rows, host, &NumberPair::host, &NumberPair::guest);
}

Flags arm_open_flags() {
    static constexpr auto rows = std::to_array<NumberPair>(
        {{040000, O_DIRECTORY}, {0100000, O_NOFOLLOW}, {0200000, O_DIRECT}, {0400000, O_LARGEFILE}});
    return {rows};
}

}  // namespace pmusim::process
