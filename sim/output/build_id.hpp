#pragma once

#include <string>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// perf has no room for a build ID of more bytes than this.
inline constexpr std::size_t longest_build_id = 20;

/// This is a program or library with its build ID, the hash by which the linker tells one build from another.
struct IdentifiedFile {
    std::string path;
    std::vector<u8> build_id;
};

/// Returns an empty ID if the file has none that perf can use, or is not an ELF file.
std::vector<u8> read_build_id(const std::string& path);

}  // namespace pmusim
