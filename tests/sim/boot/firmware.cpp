#include "tests/sim/boot/firmware.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "tests/support/toolchain.hpp"

namespace pmusim::test {

const FirmwareTarget& target_named(const std::string& board) {
    static const Arguments arm32 = {"-marm", "-march=armv7-a", "-mfloat-abi=soft", "-mno-unaligned-access",
                                    "-DCONDUIT=smc"};
    static const std::vector<FirmwareTarget> targets = {
        {"vexpress-a9", arm32_triplet, 0x60000000,
         joined(arm32, {"-DUART=0x10009000", "-DUART_ID=37", "-DGICD=0x1e001000", "-DGICC=0x1e000100"})},
        {"pandaboard", arm32_triplet, 0x80000000,
         joined(arm32, {"-DUART=0x48020000", "-DUART_ID=106", "-DGICD=0x48241000", "-DGICC=0x48240100",
                        "-DIS_16550"})},
        {"virt-a53",
         arm64_triplet,
         0x40000000,
         {"-mgeneral-regs-only", "-mstrict-align", "-DCONDUIT=hvc", "-DUART=0x09000000", "-DUART_ID=33",
          "-DGICD=0x08000000", "-DGICC=0x08010000"}},
    };
    return *std::ranges::find(targets, board, &FirmwareTarget::board);
}

// With -Ttext the linker puts the file's headers below the code, and so perhaps below RAM.
std::string build_firmware(const Scratch& scratch, const FirmwareTarget& target, u64 offset,
                           const Arguments& flags) {
    const std::string folder = source_path("tests/sim/boot/guests/platform/");
    std::string elf = scratch.path("firmware.elf");
    const Arguments arguments = {"-O1",
                                 "-ffreestanding",
                                 "-nostdlib",
                                 "-static",
                                 "-fno-pie",
                                 "-Wl,--build-id=none",
                                 fmt::format("-Wl,-Ttext={:#x}", target.ram + offset),
                                 folder + "start.S",
                                 folder + "firmware.c",
                                 "-o",
                                 elf};
    cross_compile(scratch, target.triplet, joined(joined(arguments, target.flags), flags));
    return elf;
}

std::string flatten(const Scratch& scratch, const FirmwareTarget& target, const std::string& elf) {
    std::string flat = scratch.path("firmware.bin");
    run_checked(scratch, {target.triplet + "-objcopy", "-O", "binary", elf, flat});
    return flat;
}

}  // namespace pmusim::test
