#pragma once

#include "sim/boot/boot_plan.hpp"

namespace pmusim {

/// A file that can be booted.
struct Image {
    enum class Kind : u8 { elf, zimage, arm64_image, flat };

    struct Segment {
        Chunk content;
        /// With the zeros that follow the content.
        u64 size = 0;
        /// A linker puts the file's headers where it likes, often outside RAM.
        bool holds_headers = false;
    };

    std::string path;
    Kind kind = Kind::flat;
    /// This is null for a flat binary, which does not say.
    const Architecture* architecture = nullptr;
    /// An ELF file's addresses are physical. Any other file is one segment at 0, which goes where the board's
    /// conventions say.
    std::vector<Segment> segments;
    u64 entry = 0;
    /// From the start of RAM, if the file says.
    std::optional<u64> text_offset;

    /// Such as "a zImage".
    std::string_view description() const;
};

/// It may be gzipped, unless it is an ELF file. Throws if it is plainly nothing that boots.
Image read_image(const std::string& path);
Bytes read_initrd(const std::string& path);

}  // namespace pmusim
