#pragma once

#include <filesystem>

#include "sim/output/build_id.hpp"
#include "sim/output/kernel_image.hpp"

namespace pmusim {

/// Where perf looks for files by their build ID: `buildid.dir` of its configuration, else ~/.debug. Empty
/// if there is neither.
std::filesystem::path build_id_cache_folder();

/// Puts a kernel and copies of files where a plain `perf report` finds them. Safe when several runs do so at
/// once. Throws an Error if the cache cannot be written.
void add_to_build_id_cache(const KernelImage& kernel, const std::vector<IdentifiedFile>& files = {});

}  // namespace pmusim
