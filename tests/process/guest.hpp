#pragma once

#include "tests/support/toolchain.hpp"

namespace pmusim::test {

/// Compiles guests/NAME.c for 32-bit ARM into `scratch`, and returns the output's path.
inline std::string compile_guest(const Scratch& scratch, const std::string& name,
                                 const std::vector<std::string>& options) {
    cross_compile(scratch, arm32_triplet,
                  joined({"-O2", "-o", scratch.path(name), process_guest_source(name + ".c")}, options));
    return scratch.path(name);
}

inline std::string build_glibc_guest(const Scratch& scratch, const std::string& name,
                                     const std::string& code_option = "-mthumb") {
    return compile_guest(scratch, name,
                         {"-static", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64", code_option, "-lm"});
}

inline std::string build_bare_guest(const Scratch& scratch) {
    return compile_guest(scratch, "bare", {"-static", "-nostdlib", "-marm"});
}

}  // namespace pmusim::test
