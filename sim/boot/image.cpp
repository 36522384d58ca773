#include "sim/boot/image.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <zlib.h>

#include "base/error.hpp"
#include "host/elf_file.hpp"

namespace pmusim {
namespace {

using namespace std::string_view_literals;

constexpr u64 most_bytes = bit(30);
constexpr std::string_view what_boots =
    "give a bare-metal ELF file, a zImage, an arm64 Image or a flat binary";

struct Signature {
    std::size_t offset;
    std::string_view bytes;
    /// For a format that is refused, this says what the file is and what to do instead.
    std::string_view meaning;
};

constexpr Signature elf_magic{0, ELFMAG};
constexpr Signature zimage_magic{0x24, "\x18\x28\x6f\x01"};
constexpr Signature arm64_magic{0x38, "ARM\x64"};

constexpr std::array refused = {
    Signature{0, "\xfd\x37\x7a\x58\x5a\0"sv, "compressed with xz; unpack it first"},
    Signature{0, "\x28\xb5\x2f\xfd", "compressed with zstd; unpack it first"},
    Signature{0, "\x02\x21\x4c\x18", "compressed with lz4; unpack it first"},
    Signature{0, "BZh", "compressed with bzip2; unpack it first"},
    Signature{0, "07070", "a cpio archive; give it as --initrd, and a kernel as --image"},
    Signature{0, "\xd0\x0d\xfe\xed", "a device tree or a FIT image; give the kernel itself"},
    Signature{0, "\x27\x05\x19\x56", "a uImage; give the zImage or Image that it was made from"},
    Signature{0, "!<arch>", "an archive or a Debian package; give the kernel or program from it"},
    Signature{0x202, "HdrS", "a kernel for x86; give one for Arm"},
    Signature{0x38, "RSC\x05", "a kernel for RISC-V; give one for Arm"},
    Signature{0, "MZ", "an EFI program, and the boards have no EFI firmware; give a plain Image or zImage"},
};

bool has(const Bytes& file, const Signature& signature) {
    return file.size() >= signature.offset + signature.bytes.size() &&
           std::memcmp(&file[signature.offset], signature.bytes.data(), signature.bytes.size()) == 0;
}

/// The caller must have checked that the file is long enough.
template <typename Number>
Number number_at(const Bytes& file, std::size_t offset) {
    Number number = 0;
    std::memcpy(&number, &file[offset], sizeof number);
    return number;
}

u64 checked_size(const std::string& path) {
    std::error_code failure;
    const std::filesystem::file_status status = std::filesystem::status(path, failure);
    if (failure) {
        throw Error("cannot open {}: {}", path, failure.message());
    }
    if (!is_regular_file(status)) {
        throw Error("{} is {}; give the path of a file", path,
                    is_directory(status) ? "a folder" : "not a regular file");
    }
    const u64 size = std::filesystem::file_size(path);
    if (size == 0 || size > most_bytes) {
        throw Error("{} is {}; is it the right file?", path, size == 0 ? "empty" : "larger than 1 GiB");
    }
    return size;
}

Bytes read_unpacked(const std::string& path) {
    constexpr unsigned bytes_per_read = bit(20);
    checked_size(path);
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
    if (!file) {
        throw Error("cannot open {}: {}", path, std::strerror(errno));
    }
    Bytes bytes;
    while (gzeof(file.get()) == 0) {
        const std::size_t size = bytes.size();
        bytes.resize(size + bytes_per_read);
        bytes.resize(size + std::max(gzread(file.get(), &bytes[size], bytes_per_read), 0));
        int failure = Z_OK;
        const char* reason = gzerror(file.get(), &failure);
        if (failure != Z_OK) {
            throw Error("cannot read {}; copy it again", reason);
        }
        if (bytes.size() > most_bytes) {
            throw Error("{} unpacks to more than 1 GiB; is it the right file?", path);
        }
    }
    return bytes;
}

[[noreturn]] void refuse_big_endian(const std::string& path) {
    throw Error("{} is big-endian, and the cores boot only little-endian code; build it so", path);
}

Image read_elf(const std::string& path) {
    const ElfFile elf(path);
    if (!elf.architecture().can_boot) {
        throw Error(
            "{} is a program for {}, and only Arm boards boot; 'pmusim run' runs Linux programs for it", path,
            elf.architecture().name);
    }
    if (elf.byte_order() == std::endian::big) {
        refuse_big_endian(path);
    }
    if (!elf.interpreter().empty()) {
        throw Error(
            "{} needs a dynamic linker, so it is a Linux program; use 'pmusim run', or link it with -static",
            path);
    }
    const u64 entry = elf.header().e_entry;
    Image image{.path = path, .kind = Image::Kind::elf, .architecture = &elf.architecture(), .entry = entry};
    u64 bytes = 0;
    for (const GElf_Phdr& segment : elf.segments()) {
        if (segment.p_type != PT_LOAD || segment.p_memsz == 0) {
            continue;
        }
        bytes += segment.p_filesz;
        if (bytes > most_bytes) {
            throw Error("{} is damaged: its segments hold more than the file does; build it again", path);
        }
        Chunk content{segment.p_paddr, Bytes(segment.p_filesz)};
        elf.read_at(segment.p_offset, content.bytes);
        image.segments.push_back({std::move(content), std::max(segment.p_memsz, segment.p_filesz),
                                  segment.p_offset == 0 && segment.p_filesz != 0});
        if (entry - segment.p_vaddr < segment.p_filesz) {
            image.entry = entry - segment.p_vaddr + segment.p_paddr;
        }
    }
    if (image.segments.empty()) {
        throw Error("{} has nothing to load; if it is an object file, link it first", path);
    }
    return image;
}

void read_zimage_header(const Bytes& file, Image& image) {
    constexpr std::size_t start_at = 0x28;
    constexpr std::size_t end_at = 0x2c;
    constexpr Signature big_endian{0x30, "\x04\x03\x02\x01"};
    if (file.size() < big_endian.offset ||
        number_at<u32>(file, end_at) - number_at<u32>(file, start_at) > file.size()) {
        throw Error("{} is a truncated zImage; copy it again", image.path);
    }
    if (has(file, big_endian)) {
        refuse_big_endian(image.path);
    }
    image.kind = Image::Kind::zimage;
    image.architecture = &architecture_of(ArchitectureId::arm32);
}

/// Returns how much memory the image takes.
u64 read_arm64_header(const Bytes& file, Image& image) {
    constexpr std::size_t text_offset_at = 8;
    constexpr std::size_t size_at = 16;
    constexpr std::size_t flags_at = 24;
    constexpr u64 big_endian = bit(0);
    if ((number_at<u64>(file, flags_at) & big_endian) != 0) {
        refuse_big_endian(image.path);
    }
    image.kind = Image::Kind::arm64_image;
    image.architecture = &architecture_of(ArchitectureId::arm64);
    // A header without an image size is from an old kernel, whose text_offset field has no fixed byte order.
    const u64 size = number_at<u64>(file, size_at);
    if (size != 0) {
        image.text_offset = number_at<u64>(file, text_offset_at);
    }
    return std::max<u64>(size, file.size());
}

void check_flat(const Bytes& file, const std::string& path) {
    for (const Signature& signature : refused) {
        if (has(file, signature)) {
            throw Error("{} is {}", path, signature.meaning);
        }
    }
    if (std::ranges::all_of(file,
                            [](u8 byte) { return std::isprint(byte) != 0 || std::isspace(byte) != 0; })) {
        throw Error("{} is text; {}", path, what_boots);
    }
}

}  // namespace

std::string_view Image::description() const {
    constexpr std::array<std::string_view, 4> names = {"an ELF file", "a zImage", "an Image",
                                                       "a flat binary"};
    return names.at(static_cast<std::size_t>(kind));
}

Image read_image(const std::string& path) {
    Bytes file = read_unpacked(path);
    if (has(file, elf_magic)) {
        if (file.size() != checked_size(path)) {
            throw Error("{} is a gzipped ELF file; unpack it first", path);
        }
        return read_elf(path);
    }
    Image image{.path = path};
    u64 size = file.size();
    if (has(file, zimage_magic)) {
        read_zimage_header(file, image);
    } else if (has(file, arm64_magic)) {
        size = read_arm64_header(file, image);
    } else {
        check_flat(file, path);
    }
    image.segments.push_back({.content = {0, std::move(file)}, .size = size});
    return image;
}

Bytes read_initrd(const std::string& path) {
    Bytes bytes(checked_size(path));
    std::ifstream file(path, std::ios::binary);
    if (!file.read(reinterpret_cast<char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()))) {
        throw Error("cannot read {}: {}", path, std::strerror(errno));
    }
    return bytes;
}

}  // namespace pmusim
