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

/// Reads an ELF file that was built for one of the architectures that pmusim simulates.
class ElfFile {
public:
    /// Throws an Error that names the cause if the file is anything else.
    explicit ElfFile(const std::string& path);
    /// Reads the file from `content`, which is the path of a snapshot of it.
    ElfFile(const std::string& path, const std::string& content);

    /// Returns the path as the constructor was given it.
    const std::string& path() const { return path_; }
    const Architecture& architecture() const { return *architecture_; }
    std::endian byte_order() const;
    const GElf_Ehdr& header() const { return header_; }
    /// Returns the program headers. Each segment's content has been checked to lie within the file.
    const std::vector<GElf_Phdr>& segments() const { return segments_; }
    /// Returns the first segment of this type, or null if there is none.
    const GElf_Phdr* find_segment(u32 type) const;
    /// Returns the path of the dynamic linker, which is empty for a static program.
    const std::string& interpreter() const { return interpreter_; }
    /// Returns false for a position-independent executable, although that has the type ET_DYN too.
    bool is_shared_library() const;
    /// Returns the content of each of GNU's notes of this type, such as NT_GNU_BUILD_ID, in its segments.
    std::vector<std::vector<u8>> gnu_notes(u32 type) const;

    /// Returns the path of the separate file with its symbols and debug information, if one is found by the
    /// build id or by .gnu_debuglink.
    std::optional<std::string> debug_file() const;
    /// Returns the functions at their link-time addresses, sorted and without overlaps, with those that only
    /// the debug file names. Assembly code often gives no sizes, so a label outside any function counts as a
    /// function that reaches to the next symbol.
    std::vector<Symbol> code_symbols() const;
    std::optional<Symbol> symbol_at(u64 address) const;
    /// Returns how many bytes it has read, which is fewer at the end of the file and 0 after an error.
    u64 read_at(u64 offset, std::span<u8> bytes) const;

private:
    struct Closer {
        void operator()(Elf* elf) const { elf_end(elf); }
    };

    /// Throws unless this is a regular file with the ELF magic number, and returns its size.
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
