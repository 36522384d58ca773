#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// With a comma every three digits.
std::string grouped(u64 number);

/// With control characters spelled out, so that a user's text cannot drive the terminal.
std::string printable(std::string_view text);

/// Does the same, and spells out newlines too, so that the text cannot pass for several lines.
std::string printable_line(std::string_view text);

using TextRow = std::vector<std::string>;

/// Lines up the columns. `alignments` has '<' or '>' for each.
std::string text_table(std::string_view alignments, const std::vector<TextRow>& rows,
                       std::string_view indent = "");

}  // namespace pmusim
