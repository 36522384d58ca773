#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "sim/diagnose/input.hpp"
#include "sim/diagnose/recording.hpp"

namespace pmusim::diagnose {

inline constexpr std::size_t perf_magic_size = 8;

bool starts_like_recording(std::string_view bytes);

/// Reads a perf.data in one pass. `perf record --threads` puts its records in further files, the `parts`.
Recording read_perf_file(Input& input, const std::vector<std::filesystem::path>& parts = {});

}  // namespace pmusim::diagnose
