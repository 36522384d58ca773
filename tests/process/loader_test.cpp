#include <cstring>

#include <catch2/catch.hpp>

#include "base/error.hpp"
#include "base/random.hpp"
#include "host/elf_file.hpp"
#include "tests/process/guest.hpp"
#include "tests/process/scripted_kernel.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

/// Empty if the program loads.
std::string refusal(const std::string& path) {
    try {
        const ScriptedKernel kernel(path);
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

template <typename Value>
std::string patched(std::string image, u64 offset, Value value) {
    std::memcpy(image.data() + offset, &value, sizeof(value));
    return image;
}

TEST_CASE("a file that is no ELF file is refused with its cause") {
    const Scratch scratch;
    CHECK_THAT(refusal(scratch.path("absent")), Contains("absent: No such file"));
    CHECK_THAT(refusal(scratch.folder()), Contains("is a folder"));
    CHECK_THAT(refusal("/dev/null"), Contains("not a regular file"));
    CHECK_THAT(refusal(scratch.write("empty", "")), Contains("is empty"));
    CHECK_THAT(refusal(scratch.write("script", "#!/bin/sh\n")), Contains("is a script"));
    CHECK_THAT(refusal(scratch.write("text", "int main() {}\n")), Contains("not an ELF program"));
}

TEST_CASE("an ELF file of the wrong kind is refused with the way out") {
    const Scratch scratch;
    CHECK_THAT(refusal(compile_guest(scratch, "bare", {"-c"})),
               Contains("object file") && Contains("link it"));
    CHECK_THAT(refusal(compile_guest(scratch, "bare", {"-shared", "-fPIC", "-nostdlib"})),
               Contains("shared library"));
    CHECK_THAT(refusal(compile_guest(scratch, "endings", {"-D_GNU_SOURCE", "-Wl,-I/lib/absent.so"})),
               Contains("needs /lib/absent.so") && Contains("libc6-armhf-cross") && Contains("--sysroot"));
    CHECK_THAT(refusal(compile_guest(scratch, "bare", {"-static", "-nostdlib", "-mbig-endian"})),
               Contains("byte order"));

    const std::string image = read_file(build_bare_guest(scratch));
    const auto with_machine = [&](u16 machine) {
        return refusal(scratch.write("other", patched(image, offsetof(Elf32_Ehdr, e_machine), machine)));
    };
    CHECK_THAT(with_machine(EM_386), Contains("is for x86") && Contains("arm-linux-gnueabihf-gcc"));
    CHECK_THAT(with_machine(EM_MIPS), Contains("mips32") && Contains("another board"));
    CHECK_THAT(refusal(scratch.write("old", patched(image, offsetof(Elf32_Ehdr, e_flags), u32{0}))),
               Contains("old ABI"));
}

TEST_CASE("a damaged program is refused when it is loaded") {
    const Scratch scratch;
    const std::string image = read_file(build_bare_guest(scratch));
    REQUIRE(refusal(scratch.write("whole", image)).empty());
    for (const u64 length : {5, 40, 60, 250}) {
        CHECK_THAT(refusal(scratch.write("short", image.substr(0, length))), Contains("truncated"));
    }
    const auto with_word = [&](u64 offset, u32 value) {
        return refusal(scratch.write("damaged", patched(image, offset, value)));
    };
    constexpr u64 segment = sizeof(Elf32_Ehdr);
    CHECK_THAT(with_word(offsetof(Elf32_Ehdr, e_entry), 0x100), Contains("entry point"));
    CHECK_THAT(with_word(segment + offsetof(Elf32_Phdr, p_memsz), 0xfffff000),
               Contains("does not lie between"));
    CHECK_THAT(with_word(segment + offsetof(Elf32_Phdr, p_vaddr), 0xc0000000),
               Contains("does not lie between"));
    CHECK_THAT(with_word(segment + offsetof(Elf32_Phdr, p_memsz), 4), Contains("larger in the file"));
    CHECK_THAT(with_word(segment + offsetof(Elf32_Phdr, p_offset), 4), Contains("not aligned"));
    CHECK_THAT(with_word(segment + offsetof(Elf32_Phdr, p_filesz), 0x7fffffff), Contains("truncated"));
}

TEST_CASE("random damage to the headers gives a refusal or a program that starts") {
    const Scratch scratch;
    const std::string image = read_file(build_bare_guest(scratch));
    constexpr u64 header_words = (sizeof(Elf32_Ehdr) + 3 * sizeof(Elf32_Phdr)) / sizeof(u32);
    Random random(1, "damage");
    for (unsigned round = 0; round < 400; ++round) {
        const u64 offset = random.below(header_words) * sizeof(u32);
        const u64 value = random.next() >> 32;
        const std::string path =
            scratch.write("damaged", patched(image, offset, static_cast<u32>(value >> random.below(32))));
        const std::string reason = refusal(path);
        if (reason.empty()) {
            CHECK(ScriptedKernel(path).finish().back() == "exec");
        } else {
            CHECK_THAT(reason, Contains(path));
        }
    }
}

TEST_CASE("an ELF file names its instruction set and the function at an address") {
    const Scratch scratch;
    const ElfFile thumb(compile_guest(scratch, "bare", {"-static", "-nostdlib", "-mthumb"}));
    CHECK(thumb.architecture().id == ArchitectureId::arm32);
    const u64 entry = thumb.header().e_entry - 1;
    const std::optional<Symbol> symbol = thumb.symbol_at(entry + 2);
    REQUIRE(symbol);
    CHECK(symbol->name == "_start");
    CHECK(symbol->start == entry);
    CHECK(thumb.symbol_at(entry - 1)->name == "finish");
    CHECK_FALSE(thumb.symbol_at(0x70000000));
}

}  // namespace
}  // namespace pmusim::test
