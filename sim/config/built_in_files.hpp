#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace pmusim {

/// Returns the content of everything in configs/, of the built workloads and of the HTML page's sources, by
/// path.
const std::map<std::string_view, std::string_view>& built_in_files();

/// Returns the built-in names that a user can choose for one kind of file, such as "board" or "kernel".
std::vector<std::string> built_in_names(std::string_view kind);

}  // namespace pmusim
