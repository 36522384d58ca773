#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/architecture.hpp"

namespace pmusim {

struct Workload {
    std::string name;
    std::string arguments;
    std::string teaches;
};

std::vector<Workload> built_in_workloads();
bool is_built_in_workload(const std::string& name);

/// Returns the path of a built-in workload's ELF file, or nothing if there is none of that name. The file is
/// kept in the user's cache folder, so that perf finds its symbols later.
std::optional<std::string> unpack_workload(const std::string& name, const Architecture& architecture);

}  // namespace pmusim
