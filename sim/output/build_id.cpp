#include "sim/output/build_id.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "host/elf_file.hpp"

namespace pmusim {
namespace {

constexpr u64 note_alignment = 4;

/// A note whose owner's name is as long as GNU's.
struct NoteStart {
    Elf32_Nhdr header;
    std::array<char, sizeof(ELF_NOTE_GNU)> owner;
};

std::vector<u8> find_build_id(const ElfFile& file, const GElf_Phdr& notes) {
    const auto value_of = [&](u32 field) -> u64 {
        return file.byte_order() == std::endian::native ? field : swap_bytes(field);
    };
    for (u64 offset = 0; offset + sizeof(NoteStart) <= notes.p_filesz;) {
        NoteStart note{};
        file.read_at(notes.p_offset + offset, {reinterpret_cast<u8*>(&note), sizeof note});
        const u64 size = value_of(note.header.n_descsz);
        offset += sizeof note.header + align_up(value_of(note.header.n_namesz), note_alignment);
        if (value_of(note.header.n_type) == NT_GNU_BUILD_ID && std::ranges::equal(note.owner, ELF_NOTE_GNU) &&
            size <= longest_build_id) {
            std::vector<u8> id(size);
            file.read_at(notes.p_offset + offset, id);
            return id;
        }
        offset += align_up(size, note_alignment);
    }
    return {};
}

}  // namespace

std::vector<u8> read_build_id(const std::string& path) {
    std::vector<u8> id;
    try {
        const ElfFile file(path);
        for (const GElf_Phdr& segment : file.segments()) {
            if (segment.p_type == PT_NOTE && id.empty()) {
                id = find_build_id(file, segment);
            }
        }
    } catch (const Error&) {
        // A program may run code from any file, or from none.
        return {};
    }
    return id;
}

}  // namespace pmusim
