#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pmusim {

/// How many letters must be added, dropped or replaced. Case does not count.
std::size_t edit_distance(std::string_view first, std::string_view second);

/// " (did you mean 'NAME'?)" if one of the names is close to what was typed, else nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string>& names);

}  // namespace pmusim
