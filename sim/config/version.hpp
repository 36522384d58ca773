#pragma once

#include <string_view>

namespace pmusim {

/// Returns the version, such as "1.2.3".
std::string_view pmusim_version();

}  // namespace pmusim
