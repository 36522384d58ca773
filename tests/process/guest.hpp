#pragma once

#include "tests/support/command.hpp"

namespace pmusim::test {

/// Compiles guests/NAME.c into `scratch`, and returns the output's path.
inline std::string compile_guest(const Scratch& scratch, const std::string& name,
                                 const std::vector<std::string>& options) {
    std::vector<std::string> command = {"arm-linux-gnueabihf-gcc", "-O2", "-o", scratch.path(name),
                                        source_path("tests/process/guests/" + name + ".c")};
    command.insert(command.end(), options.begin(), options.end());
    run_checked(scratch, command);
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
