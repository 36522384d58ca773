#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gelf.h>

#include "base/architecture.hpp"
#include "base/bits.hpp"
#include "host/host_descriptor.hpp"

namespace pmusim {

struct Symbol {
    std::string name;
    u64 start = 0;
    u64 size = 0;

    bool holds(u64 address) const { return address - start < size; }
};

/// An ELF file for one of the instruction sets that pmusim knows.
class ElfFile {
public:
    /// Throws an Error that names the cause if the file is anything else.
    explicit ElfFile(const std::string& path);

    /// As it was given.
    const std::string& path() const { return path_; }
    const Architecture& architecture() const { return *architecture_; }
    std::endian byte_order() const;
    const GElf_Ehdr& header() const { return header_; }
    /// The content of each lies within the file.
    const std::vector<GElf_Phdr>& segments() const { return segments_; }
    /// Null if it has none of this type.
    const GElf_Phdr* find_segment(u32 type) const;
    /// The path of its dynamic linker. Empty for a static program.
    const std::string& interpreter() const { return interpreter_; }
    /// False for a position-independent executable, which has the same type.
    bool is_shared_library() const;
    /// Returns the content of each of GNU's notes of this type, such as NT_GNU_BUILD_ID, in its segments.
    std::vector<std::vector<u8>> gnu_notes(u32 type) const;

    /// Its functions, in order and not overlapping, at their addresses as the file has them. Assembly code
    /// often gives no sizes, so a label outside any function counts as one, up to the next.
    std::vector<Symbol> code_symbols() const;
    std::optional<Symbol> symbol_at(u64 address) const;
    /// Returns how many bytes there were.
    u64 read_at(u64 offset, std::span<u8> bytes) const;

private:
    struct Closer {
        void operator()(Elf* elf) const { elf_end(elf); }
    };

    /// Returns the file's size.
    u64 check_file() const;
    void read_segments(u64 file_size);
    void read_interpreter();

    std::string path_;
    HostDescriptor file_;
    std::unique_ptr<Elf, Closer> elf_;
    GElf_Ehdr header_{};
    const Architecture* architecture_ = nullptr;
    std::vector<GElf_Phdr> segments_;
    std::string interpreter_;
};

}  // namespace pmusim
