#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// Formats the number with a comma between groups of three digits.
std::string grouped(u64 number);

/// Returns the text with control characters other than newline and tab escaped, so that it cannot drive the
/// terminal.
std::string printable(std::string_view text);

/// Does what printable() does, and escapes newlines too, so that the text cannot pass for several lines.
std::string printable_line(std::string_view text);

/// Wraps the text. The first line starts with `label`, and the others are indented to match. `--set` stays on
/// the same line as its value.
std::string wrapped(const std::string& label, const std::string& text);

using TextRow = std::vector<std::string>;

/// Lines up the columns. `alignments` has one character for each column: '<' for left and '>' for right.
std::string text_table(std::string_view alignments, const std::vector<TextRow>& rows,
                       std::string_view indent = "");

}  // namespace pmusim
