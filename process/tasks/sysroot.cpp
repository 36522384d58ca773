#include "process/tasks/sysroot.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.hpp"
#include "process/files/host_path.hpp"

namespace pmusim::process {
namespace {

/// One of Debian's ports.
struct Port {
    std::string_view name;
    std::string_view triplet;
    std::string_view instruction_set;
    std::endian byte_order = std::endian::little;
    /// What the ELF header's flags must have.
    u32 flags = 0;
};

/// The first that fits is taken.
constexpr auto ports = std::to_array<Port>({
    {"armel", "arm-linux-gnueabi", "arm32", std::endian::little, EF_ARM_ABI_FLOAT_SOFT},
    {"armhf", "arm-linux-gnueabihf", "arm32"},
    {"arm64", "aarch64-linux-gnu", "arm64"},
    {"mips", "mips-linux-gnu", "mips32", std::endian::big},
    {"mipsel", "mipsel-linux-gnu", "mips32"},
    {"mips64", "mips64-linux-gnuabi64", "mips64", std::endian::big},
    {"mips64el", "mips64el-linux-gnuabi64", "mips64"},
});

const Port& port_of(const ElfFile& program) {
    const auto* port = std::ranges::find_if(ports, [&](const Port& row) {
        return row.instruction_set == program.instruction_set() && row.byte_order == program.byte_order() &&
               (program.header().e_flags & row.flags) == row.flags;
    });
    if (port == ports.end()) {
        throw Error("Debian has no C library for {}; name its own with --sysroot", program.path());
    }
    return *port;
}

}  // namespace

std::string sysroot_of(const ElfFile& program, const std::string& chosen) {
    if (!chosen.empty() || program.interpreter().empty()) {
        return chosen;
    }
    return fmt::format("/usr/{}", port_of(program).triplet);
}

std::string find_interpreter(const ElfFile& program, const std::string& chosen_sysroot) {
    const std::string sysroot = sysroot_of(program, chosen_sysroot);
    const std::string& interpreter = program.interpreter();
    for (const std::string& root : {sysroot, std::string("/")}) {
        if (const std::optional<std::string> path = find_below(root, interpreter, true)) {
            return *path;
        }
    }
    const std::string remedy =
        chosen_sysroot.empty()
            ? fmt::format("install Debian's libc6-{}-cross, name the folder that has it with --sysroot",
                          port_of(program).name)
            : "give --sysroot the folder that has it";
    throw Error("{} is dynamically linked and needs {}, which is not in {}; {}, or link it with -static",
                program.path(), interpreter, sysroot, remedy);
}

}  // namespace pmusim::process
