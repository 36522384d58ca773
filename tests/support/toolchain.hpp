#pragma once

// These functions build guest programs. Each runs its compiler in `scratch`, and throws if the compiler
// fails.

#include <string>

#include "tests/support/arguments.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test {

// These GNU triplets name Debian's cross toolchains.
inline constexpr const char* arm32_triplet = "arm-linux-gnueabihf";
inline constexpr const char* arm64_triplet = "aarch64-linux-gnu";
inline constexpr const char* mips32_triplet = "mips-linux-gnu";
inline constexpr const char* mips32el_triplet = "mipsel-linux-gnu";
inline constexpr const char* mips64_triplet = "mips64-linux-gnuabi64";
inline constexpr const char* mips64el_triplet = "mips64el-linux-gnuabi64";

/// Returns the full path of a file in tests/sim/guests/.
std::string sim_guest_source(const std::string& file);
/// Returns the full path of a file in tests/process/guests/.
std::string process_guest_source(const std::string& file);

/// Runs the triplet's gcc with these arguments and no others.
void cross_compile(const Scratch& scratch, const std::string& triplet, const Arguments& arguments);
/// Runs the triplet's g++ with these arguments and no others.
void cross_compile_cxx(const Scratch& scratch, const std::string& triplet, const Arguments& arguments);

/// Builds one source file as the static program "guest". The flags follow the file, so they may name
/// libraries.
void build_static_guest(const Scratch& scratch, const std::string& triplet, const std::string& source,
                        const Arguments& flags);
/// Builds one source file for the host, as the program "native".
void build_native_program(const Scratch& scratch, const std::string& source);

/// Assembles NAME.s with clang and links it with lld as the program NAME, whose entry point is `start`.
void assemble_and_link(const Scratch& scratch, const std::string& clang_target, const std::string& name);

/// Runs clang with the flags of examples/bare-metal/ and then these arguments.
void build_like_bare_metal_example(const Scratch& scratch, const Arguments& arguments);
/// Builds tests/sim/boot/guests/arm64/NAME.c, with its start-up code, as an image for virt-a53.
void build_arm64_image(const Scratch& scratch, const std::string& name, const Arguments& flags);

}  // namespace pmusim::test
