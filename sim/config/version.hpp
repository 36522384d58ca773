#pragma once

#include <string_view>

namespace pmusim {

/// Such as "1.2.3".
std::string_view pmusim_version();

}  // namespace pmusim
