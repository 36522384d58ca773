#include "process/tasks/sysroot.hpp"

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "process/files/host_path.hpp"

namespace pmusim::process {
namespace {

const DebianPort& port_of(const ElfFile& program) {
    const std::span<const DebianPort> ports = program.architecture().debian_ports;
    const auto port = std::ranges::find_if(ports, [&](const DebianPort& row) {
        return row.byte_order == program.byte_order() &&
               (program.header().e_flags & row.elf_flags) == row.elf_flags;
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
    if (const std::optional<std::string> path = find_file(sysroot, interpreter)) {
        return *path;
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
