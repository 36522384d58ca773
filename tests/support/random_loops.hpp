#pragma once

#include <string>

#include "base/bits.hpp"

namespace pmusim::test {

/// A random loop works on this many bytes of memory, which must be aligned to 8 bytes.
inline constexpr unsigned loop_cells_size = 128;

/// Returns ARMv7 assembly, in ARM or Thumb state depending on the seed, for a function `void name(void*
/// cells)` that runs one loop up to `most_trips` times, and leaves its registers and flags in the cells. Many
/// of the loops can be fast-forwarded, and many only seem so, or only for a while: values wrap, branches
/// change direction, and cells overlap.
///
/// After its first instruction, r0 to r5 and the cells may be changed without making the loop fault or run
/// for longer.
std::string random_loop(std::string_view name, u64 seed, unsigned most_trips);

}  // namespace pmusim::test
