#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pmusim {

/// Runs each job in a process of its own, as SystemC requires, and as many at once as the host has cores.
/// Returns what each returned. If one throws, so does this. `progress` hears how many are done.
std::vector<std::string> run_in_workers(const std::vector<std::function<std::string()>>& jobs,
                                        const std::function<void(std::size_t)>& progress);

}  // namespace pmusim
