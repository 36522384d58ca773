#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pmusim {

/// Returns the Levenshtein distance, ignoring case.
std::size_t edit_distance(std::string_view first, std::string_view second);

/// Returns " (did you mean 'NAME'?)" if one of the names is close to what was typed, or else an empty string.
std::string suggestion(std::string_view typed, const std::vector<std::string>& names);

}  // namespace pmusim
