#pragma once

#include <optional>
#include <string>
#include <vector>

namespace pmusim::test {

using Lines = std::vector<std::string>;

/// Splits text into lines, and drops trailing spaces and the blank lines at the start and the end.
Lines trimmed_lines(const std::string& text);

/// Returns the parts of `output` that a page shows, where a line of "..." stands for any lines. A part whose
/// numbers have changed is found by the words of its first line. Returns nothing if a part cannot be found.
std::optional<Lines> excerpt_like(const Lines& shown, const Lines& output);

}  // namespace pmusim::test
