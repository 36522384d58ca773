#include "tests/support/toolchain.hpp"

namespace pmusim::test {

std::string sim_guest_source(const std::string& file) {
    return source_path("tests/sim/guests/" + file);
}

std::string process_guest_source(const std::string& file) {
    return source_path("tests/process/guests/" + file);
}

void cross_compile(const Scratch& scratch, const std::string& triplet, const Arguments& arguments) {
    run_checked(scratch, joined({triplet + "-gcc"}, arguments));
}

void cross_compile_cxx(const Scratch& scratch, const std::string& triplet, const Arguments& arguments) {
    run_checked(scratch, joined({triplet + "-g++"}, arguments));
}

void build_static_guest(const Scratch& scratch, const std::string& triplet, const std::string& source,
                        const Arguments& flags) {
    cross_compile(scratch, triplet, joined({"-static", "-o", "guest", source}, flags));
}

void build_native_program(const Scratch& scratch, const std::string& source) {
    run_checked(scratch, {"gcc", "-D_GNU_SOURCE", "-o", "native", source});
}

void assemble_and_link(const Scratch& scratch, const std::string& clang_target, const std::string& name) {
    run_checked(scratch, {"clang", "--target=" + clang_target, "-fno-pic", "-c", name + ".s"});
    run_checked(scratch, {"ld.lld", "--entry=start", "-o", name, name + ".o"});
}

void build_like_bare_metal_example(const Scratch& scratch, const Arguments& arguments) {
    run_checked(scratch, joined({"clang", "@" + source_path("examples/bare-metal/flags")}, arguments));
}

void build_arm64_image(const Scratch& scratch, const std::string& name, const Arguments& flags) {
    const std::string folder = source_path("tests/sim/boot/guests/arm64/");
    cross_compile(scratch, arm64_triplet,
                  joined({"-O1", "-ffreestanding", "-nostdlib", "-static", "-fno-pie", "-no-pie",
                          "-mgeneral-regs-only", "-Wl,-Ttext-segment=0x40200000", folder + "start.S",
                          folder + "board.c", folder + name + ".c"},
                         flags));
}

}  // namespace pmusim::test
