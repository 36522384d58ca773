#pragma once

#include <string>

#include "host/elf_file.hpp"

namespace pmusim::process {

/// Returns the folder in which a program's absolute paths are looked for first: the one that the user chose,
/// or else Debian's cross C library for a dynamic program. Returns "" if there is none.
std::string sysroot_of(const ElfFile& program, const std::string& chosen);

/// Returns the host path of a dynamic program's interpreter. If it is missing, throws an Error that says how
/// to get it.
std::string find_interpreter(const ElfFile& program, const std::string& chosen_sysroot);

}  // namespace pmusim::process
