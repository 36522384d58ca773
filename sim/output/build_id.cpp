#include "sim/output/build_id.hpp"

#include "base/error.hpp"
#include "host/elf_file.hpp"

namespace pmusim {

std::vector<u8> read_build_id(const std::string& path) {
    try {
        for (const std::vector<u8>& id : ElfFile(path).gnu_notes(NT_GNU_BUILD_ID)) {
            if (!id.empty() && id.size() <= longest_build_id) {
                return id;
            }
        }
    } catch (const Error&) {
        // A program may run code from any file, or from none.
        return {};
    }
    return {};
}

}  // namespace pmusim
