#pragma once

#include <string>

#include "base/bits.hpp"

namespace pmusim::test {

/// The size of the memory that a random loop works on. It must be aligned to 8 bytes.
inline constexpr unsigned loop_cells_size = 128;

/// ARMv7 assembly, in ARM or Thumb as the seed has it, for a function `void name(void* cells)` that runs one
/// loop up to `most_trips` times, and leaves its registers and flags in the cells. Many of the loops can be
/// fast-forwarded, and many only seem so, or only for a while: values wrap, branches change their minds, and
/// cells overlap.
///
/// After its first instruction, r0 to r5 and the cells may be changed without making the loop fault or run
/// for longer.
std::string random_loop(std::string_view name, u64 seed, unsigned most_trips);

}  // namespace pmusim::test
