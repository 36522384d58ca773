#include "cores/isa/arm32/integer/tables.hpp"

namespace pmusim::arm32::integer {

const Row& find_user_row(Form form, u32 word) {
    static constexpr Row unallocated{"undefined", "---- ---- ---- ---- ---- ---- ---- ----", undefined};
    constexpr std::array tables = {arm_encodings, narrow_thumb_encodings, wide_thumb_encodings};
    const Row* row = find_encoding(tables[static_cast<std::size_t>(form)](), word);
    return row != nullptr ? *row : unallocated;
}

}  // namespace pmusim::arm32::integer
