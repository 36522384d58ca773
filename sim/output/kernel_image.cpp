#include "sim/output/kernel_image.hpp"

#include <algorithm>
#include <utility>

#include <elf.h>

#include "base/architecture.hpp"
#include "base/error.hpp"
#include "base/random.hpp"
#include "host/byte_writer.hpp"
#include "kernel/common/kallsyms.hpp"

namespace pmusim {
namespace {

struct Elf32 {
    static constexpr u8 file_class = ELFCLASS32;
    using Header = Elf32_Ehdr;
    using Segment = Elf32_Phdr;
    using Section = Elf32_Shdr;
    using Symbol = Elf32_Sym;
};

struct Elf64 {
    static constexpr u8 file_class = ELFCLASS64;
    using Header = Elf64_Ehdr;
    using Segment = Elf64_Phdr;
    using Section = Elf64_Shdr;
    using Symbol = Elf64_Sym;
};

/// Builds an ELF file that holds a build ID, symbols and empty code. Its sections share one string table.
template <typename Elf>
class SymbolFile {
public:
    SymbolFile(const KernelImage& image, const std::vector<KernelSymbol>& symbols) {
        strings_.put_text("");
        add_text(image);
        add_build_id(image.build_id());
        add_symbols(image, symbols);
        const u32 name = add_string(".strtab");
        place(string_section, SHT_STRTAB, strings_.bytes()).sh_name = name;
    }

    std::string bytes(u16 machine) const {
        const typename Elf::Section& text = sections_[text_section];
        typename Elf::Segment segment{};
        segment.p_type = PT_LOAD;
        segment.p_flags = PF_R | PF_X;
        segment.p_offset = text.sh_offset;
        segment.p_vaddr = segment.p_paddr = text.sh_addr;
        segment.p_filesz = segment.p_memsz = text.sh_size;

        typename Elf::Header header{
            .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, Elf::file_class, ELFDATA2LSB, EV_CURRENT},
            .e_type = ET_EXEC,
            .e_machine = machine,
            .e_version = EV_CURRENT,
            .e_entry = text.sh_addr,
            .e_phoff = sizeof(header),
            .e_shoff = sizeof(header) + sizeof(segment),
            .e_ehsize = sizeof(header),
            .e_phentsize = sizeof(segment),
            .e_phnum = 1,
            .e_shentsize = sizeof(text),
            .e_shnum = section_count,
            .e_shstrndx = string_section};
        return ByteWriter().put(header, segment, sections_).put_bytes(contents_.bytes()).bytes();
    }

private:
    enum SectionIndex : u16 { text_section = 1, note_section, symbol_section, string_section, section_count };

    u32 add_string(std::string_view text) {
        const u32 offset = strings_.size();
        strings_.put_text(text);
        return offset;
    }

    typename Elf::Section& place(SectionIndex index, u32 type, std::string_view content) {
        contents_.align(sizeof(u64));
        typename Elf::Section& section = sections_[index];
        section.sh_type = type;
        section.sh_offset = sizeof(typename Elf::Header) + sizeof(typename Elf::Segment) + sizeof(sections_) +
                            contents_.size();
        section.sh_size = content.size();
        contents_.put_bytes(content);
        return section;
    }

    void add_text(const KernelImage& image) {
        typename Elf::Section& section = place(text_section, SHT_PROGBITS, std::string(image.size(), '\0'));
        section.sh_name = add_string(".text");
        section.sh_flags = SHF_ALLOC | SHF_EXECINSTR;
        section.sh_addr = image.start();
    }

    void add_build_id(const KernelImage::BuildId& id) {
        ByteWriter note;
        note.put(Elf32_Nhdr{sizeof(ELF_NOTE_GNU), sizeof(id), NT_GNU_BUILD_ID})
            .put_text(ELF_NOTE_GNU)
            .put(id);
        place(note_section, SHT_NOTE, note.bytes()).sh_name = add_string(".note.gnu.build-id");
    }

    void add_symbols(const KernelImage& image, const std::vector<KernelSymbol>& symbols) {
        ByteWriter table;
        table.put(typename Elf::Symbol{});
        const auto add = [&](std::string_view name, u64 address, u64 size, u8 type, u16 section) {
            typename Elf::Symbol symbol{};
            symbol.st_name = add_string(name);
            symbol.st_value = address;
            symbol.st_size = size;
            symbol.st_info = ELF32_ST_INFO(STB_GLOBAL, type);
            symbol.st_shndx = section;
            table.put(symbol);
        };
        add(KernelImage::start_symbol, image.start(), 0, STT_NOTYPE, SHN_ABS);
        for (const KernelSymbol& symbol : symbols) {
            add(symbol.name, symbol.address, symbol.size, STT_FUNC, text_section);
        }
        typename Elf::Section& section = place(symbol_section, SHT_SYMTAB, table.bytes());
        section.sh_name = add_string(".symtab");
        section.sh_link = string_section;
        section.sh_info = 1;  // This is the index of the first global symbol.
        section.sh_entsize = sizeof(typename Elf::Symbol);
    }

    std::array<typename Elf::Section, section_count> sections_{};
    ByteWriter contents_;
    ByteWriter strings_;
};

}  // namespace

KernelImage::KernelImage(std::vector<KernelSymbol> symbols, std::string machine)
    : symbols_(std::move(symbols)), machine_(std::move(machine)) {
    if (symbols_.empty()) {
        throw Error("the modelled kernel has no symbols to record");
    }
    Random digest(0, machine_ + symbol_list());
    std::ranges::generate(build_id_, [&] { return static_cast<u8>(digest.next()); });
}

std::string KernelImage::symbol_list() const {
    return kallsyms(symbols_);
}

std::optional<std::string> KernelImage::elf_file() const {
    const Architecture* architecture = architecture_of_uname(machine_);
    if (architecture == nullptr) {
        return std::nullopt;
    }
    const u16 machine = architecture->elf_machine;
    return architecture->is_64_bit() ? SymbolFile<Elf64>(*this, symbols_).bytes(machine)
                                     : SymbolFile<Elf32>(*this, symbols_).bytes(machine);
}

}  // namespace pmusim
