// This file has the part of ElfFile that finds a separate debug file, in the places where gdb and perf look.

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <span>
#include <string_view>

#include <boost/crc.hpp>
#include <fmt/ranges.h>

#include "host/elf_file.hpp"
#include "host/file_snapshots.hpp"

namespace pmusim {
namespace {

namespace fs = std::filesystem;

constexpr const char* debug_folder = "usr/lib/debug";

/// This is the content of the section .gnu_debuglink.
struct DebugLink {
    std::string name;
    u32 checksum = 0;
};

std::optional<DebugLink> read_debug_link(Elf* elf, std::endian byte_order) {
    std::size_t section_names = 0;
    elf_getshdrstrndx(elf, &section_names);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header{};
        gelf_getshdr(section, &header);
        const char* name = elf_strptr(elf, section_names, header.sh_name);
        const Elf_Data* data = name != nullptr && std::string_view(name) == ".gnu_debuglink"
                                   ? elf_getdata(section, nullptr)
                                   : nullptr;
        if (data != nullptr && data->d_buf != nullptr && data->d_size > sizeof(u32)) {
            const std::string_view bytes(static_cast<const char*>(data->d_buf), data->d_size);
            std::array<char, sizeof(u32)> checksum{};
            bytes.copy(checksum.data(), checksum.size(), bytes.size() - checksum.size());
            if (byte_order != std::endian::native) {
                std::ranges::reverse(checksum);
            }
            return DebugLink{std::string(bytes.substr(0, bytes.find('\0'))), std::bit_cast<u32>(checksum)};
        }
    }
    return std::nullopt;
}

bool is_file(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored);
}

u32 checksum_of(const fs::path& path) {
    boost::crc_32_type checksum;
    std::ifstream file(path, std::ios::binary);
    std::array<char, BUFSIZ> buffer{};
    while (file.read(buffer.data(), buffer.size()).gcount() > 0) {
        checksum.process_bytes(buffer.data(), file.gcount());
    }
    return checksum.checksum();
}

}  // namespace

std::optional<std::string> ElfFile::debug_file() const {
    const fs::path sysroot = FileSnapshots::of_this_process().sysroot();
    const std::vector<fs::path> roots =
        sysroot.empty() ? std::vector<fs::path>{"/"} : std::vector<fs::path>{sysroot, "/"};
    for (const std::vector<u8>& id : gnu_notes(NT_GNU_BUILD_ID)) {
        const std::string digits = fmt::format("{:02x}", fmt::join(id, ""));
        for (const fs::path& root : id.empty() ? std::vector<fs::path>() : roots) {
            const fs::path path =
                root / debug_folder / ".build-id" / digits.substr(0, 2) / (digits.substr(2) + ".debug");
            if (is_file(path)) {
                return path.string();
            }
        }
    }
    const std::optional<DebugLink> link = read_debug_link(elf_.get(), byte_order());
    if (!link) {
        return std::nullopt;
    }
    const fs::path folder = fs::path(FileSnapshots::of_this_process().canonical_path(path_)).parent_path();
    std::vector<fs::path> places = {folder, folder / ".debug"};
    for (const fs::path& root : roots) {
        places.push_back(root / debug_folder / folder.lexically_relative(root));
    }
    for (const fs::path& place : places) {
        const fs::path path = place / fs::path(link->name).filename();
        // The checksum rejects a file that is left from another build.
        if (is_file(path) && checksum_of(path) == link->checksum) {
            return path.string();
        }
    }
    return std::nullopt;
}

}  // namespace pmusim
