#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pmusim {

/// " (did you mean 'NAME'?)" if one of the names is close to what was typed, else nothing.
std::string suggestion(std::string_view typed, const std::vector<std::string>& names);

}  // namespace pmusim
