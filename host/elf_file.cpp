#include "host/elf_file.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <string_view>

#include <fcntl.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "host/file_snapshots.hpp"

namespace pmusim {
namespace {

constexpr std::string_view how_to_build = "build one with, for example, arm-linux-gnueabihf-gcc";

/// pmusim does not simulate these machines, and only names them when it refuses a file.
struct ForeignMachine {
    unsigned number;
    unsigned elf_class;
    std::string_view name;
};

constexpr auto foreign_machines = std::to_array<ForeignMachine>({
    {EM_X86_64, ELFCLASS64, "x86-64"},
    {EM_386, ELFCLASS32, "x86"},
    {EM_RISCV, ELFCLASS64, "RISC-V"},
    {EM_PPC64, ELFCLASS64, "PowerPC"},
});

[[noreturn]] void refuse_machine(const GElf_Ehdr& header, const std::string& path) {
    const auto* machine = std::ranges::find_if(foreign_machines, [&](const ForeignMachine& row) {
        return row.number == header.e_machine && row.elf_class == header.e_ident[EI_CLASS];
    });
    const std::string name = machine != foreign_machines.end()
                                 ? std::string(machine->name)
                                 : fmt::format("ELF machine {}", header.e_machine);
    throw Error(
        "{} is for {}, an architecture that pmusim does not simulate; it needs a cross-compiled "
        "program: {}",
        path, name, how_to_build);
}

[[noreturn]] void refuse_truncated(const std::string& path, std::string_view part) {
    throw Error("{} is truncated or damaged: it ends before {}; copy or build it again", path, part);
}

bool lies_within(u64 offset, u64 length, u64 size) {
    return offset <= size && length <= size - offset;
}

}  // namespace

ElfFile::ElfFile(const std::string& path)
    : ElfFile(path, FileSnapshots::of_this_process().input_content(path)) {}

// Without O_NONBLOCK, opening a FIFO would wait for a writer.
ElfFile::ElfFile(const std::string& path, const std::string& content)
    : path_(path), file_(open(content.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (!file_.is_open()) {
        throw Error("cannot open {}: {}; give the path of an ELF program", path, std::strerror(errno));
    }
    const u64 size = check_file();
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file_.number(), ELF_C_READ, nullptr));
    if (!elf_ || gelf_getehdr(elf_.get(), &header_) == nullptr) {
        throw Error("{} is truncated or damaged: its ELF header cannot be read; copy or build it again",
                    path);
    }
    architecture_ = architecture_of_elf(header_.e_machine, header_.e_ident[EI_CLASS]);
    if (architecture_ == nullptr) {
        refuse_machine(header_, path);
    }
    read_segments(size);
    read_interpreter();
}

u64 ElfFile::check_file() const {
    struct stat status{};
    fstat(file_.number(), &status);
    if (!S_ISREG(status.st_mode)) {
        throw Error("{} is {}; give the path of an ELF program", path_,
                    S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    std::array<u8, SELFMAG> bytes{};
    const u64 length = read_at(0, bytes);
    const std::string magic(bytes.begin(), bytes.begin() + length);
    if (magic.starts_with("#!")) {
        throw Error("{} is a script, and an ELF program is needed here; {}", path_, how_to_build);
    }
    if (magic != ELFMAG) {
        throw Error("{} is {}not an ELF program; {}", path_, magic.empty() ? "empty, and so " : "",
                    how_to_build);
    }
    return status.st_size;
}

void ElfFile::read_segments(u64 file_size) {
    if (!lies_within(header_.e_phoff, u64{header_.e_phnum} * header_.e_phentsize, file_size)) {
        refuse_truncated(path_, "its program headers do");
    }
    segments_.resize(header_.e_phnum);
    for (std::size_t index = 0; index < segments_.size(); ++index) {
        GElf_Phdr& segment = segments_[index];
        if (gelf_getphdr(elf_.get(), static_cast<int>(index), &segment) == nullptr) {
            refuse_truncated(path_, "its program headers do");
        }
        if (segment.p_filesz != 0 && !lies_within(segment.p_offset, segment.p_filesz, file_size)) {
            refuse_truncated(path_, fmt::format("segment {} does", index));
        }
    }
}

void ElfFile::read_interpreter() {
    if (const GElf_Phdr* segment = find_segment(PT_INTERP)) {
        std::vector<u8> bytes(std::min<u64>(segment->p_filesz, PATH_MAX));
        read_at(segment->p_offset, bytes);
        interpreter_.assign(bytes.begin(), std::ranges::find(bytes, 0));
    }
}

const GElf_Phdr* ElfFile::find_segment(u32 type) const {
    const auto found = std::ranges::find(segments_, type, &GElf_Phdr::p_type);
    return found == segments_.end() ? nullptr : &*found;
}

std::endian ElfFile::byte_order() const {
    return header_.e_ident[EI_DATA] == ELFDATA2MSB ? std::endian::big : std::endian::little;
}

bool ElfFile::is_shared_library() const {
    const GElf_Phdr* dynamic = find_segment(PT_DYNAMIC);
    if (header_.e_type != ET_DYN || dynamic == nullptr || !interpreter_.empty()) {
        return false;
    }
    Elf_Data* data = elf_getdata_rawchunk(elf_.get(), dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
    GElf_Dyn entry{};
    for (int index = 0; gelf_getdyn(data, index, &entry) != nullptr; ++index) {
        if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0) {
            return false;
        }
    }
    return true;
}

std::vector<std::vector<u8>> ElfFile::gnu_notes(u32 type) const {
    constexpr std::string_view gnu(ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU));
    std::vector<std::vector<u8>> contents;
    for (const GElf_Phdr& segment : segments_) {
        if (segment.p_type != PT_NOTE || segment.p_filesz == 0) {
            continue;
        }
        Elf_Data* data = elf_getdata_rawchunk(elf_.get(), segment.p_offset, segment.p_filesz,
                                              segment.p_align == sizeof(u64) ? ELF_T_NHDR8 : ELF_T_NHDR);
        GElf_Nhdr note{};
        std::size_t owner_at = 0;
        std::size_t content_at = 0;
        // gelf_getnote returns the offset of the next note. It returns 0 at the end, at a damaged note, and
        // if there is no data.
        for (std::size_t next = 0; (next = gelf_getnote(data, next, &note, &owner_at, &content_at)) != 0;) {
            const auto* bytes = static_cast<const char*>(data->d_buf);
            if (note.n_type == type && std::string_view(bytes + owner_at, note.n_namesz) == gnu) {
                contents.emplace_back(bytes + content_at, bytes + content_at + note.n_descsz);
            }
        }
    }
    return contents;
}

u64 ElfFile::read_at(u64 offset, std::span<u8> bytes) const {
    return std::max<ssize_t>(pread(file_.number(), bytes.data(), bytes.size(), offset), 0);
}

}  // namespace pmusim
