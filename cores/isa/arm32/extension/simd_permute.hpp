#pragma once

#include <functional>

#include "cores/isa/arm32/extension/decoder.hpp"

namespace pmusim::arm32 {

/// A permutation maps each element of a result to the source element that it copies.
using Permutation = std::function<unsigned(unsigned)>;

/// This permutation takes the even elements of two vectors of `count` elements each, and then the odd ones.
constexpr unsigned unzipped(unsigned lane, unsigned count) {
    return 2 * (lane % count) + lane / count;
}

/// Emits ops that fill the first `doublewords` scratch slots with elements of `width` bits, numbered through
/// `first` and on through `second`. It declares nothing.
RegisterRange permute_to_scratch(ExtensionDecoder& decoder, unsigned doublewords, RegisterRange first,
                                 RegisterRange second, unsigned width, const Permutation& source_of);

}  // namespace pmusim::arm32
