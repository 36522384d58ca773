#pragma once

#include "sim/boot/boot_plan.hpp"

namespace pmusim {

/// An Image is the content of a file that can be booted.
struct Image {
    enum class Kind : u8 { elf, zimage, arm64_image, flat };

    struct Segment {
        Chunk content;
        /// The size includes the zeros that follow the content.
        u64 size = 0;
        /// This is true if the segment begins with the ELF headers, which a linker often puts below the start
        /// of RAM.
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
    /// This is the image's offset from the start of RAM, if its header gives one.
    std::optional<u64> text_offset;

    /// Returns the kind of file for use in a message, such as "a zImage".
    std::string_view description() const;
};

/// Reads an image, which may be gzipped unless it is an ELF file. Throws if the file clearly cannot be
/// booted.
Image read_image(const std::string& path);
Bytes read_initrd(const std::string& path);

}  // namespace pmusim
