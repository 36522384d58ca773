#pragma once

#include <filesystem>

#include "sim/output/build_id.hpp"
#include "sim/output/kernel_image.hpp"

namespace pmusim {

/// Returns the folder in which perf looks for files by their build ID: `buildid.dir` of its configuration, or
/// else ~/.debug. The path is empty if there is neither.
std::filesystem::path build_id_cache_folder();

/// Puts a kernel and copies of files where a plain `perf report` finds them. Several runs may do so at once.
/// Throws an Error if the cache cannot be written.
void add_to_build_id_cache(const KernelImage& kernel, const std::vector<IdentifiedFile>& files = {});

}  // namespace pmusim
