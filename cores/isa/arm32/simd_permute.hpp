#pragma once

#include <functional>

#include "cores/isa/arm32/extension_decoder.hpp"

namespace pmusim::arm32 {

/// For each element of a result, the element that it is a copy of.
using Permutation = std::function<unsigned(unsigned)>;

/// The even elements of two vectors of `count` elements, then the odd ones.
constexpr unsigned unzipped(unsigned lane, unsigned count) {
    return 2 * (lane % count) + lane / count;
}

/// Emits ops that fill the first `doublewords` scratch slots with elements of `width` bits, numbered through
/// `first` and on through `second`. It declares nothing.
RegisterRange permute_to_scratch(ExtensionDecoder& decoder, unsigned doublewords, RegisterRange first,
                                 RegisterRange second, unsigned width, const Permutation& source_of);

}  // namespace pmusim::arm32
