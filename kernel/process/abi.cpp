#include "kernel/process/abi.hpp"

#include <algorithm>

#include <sys/mman.h>

namespace pmusim::process {

Region code_page(u64 address, std::span<const u32> instructions, std::endian byte_order) {
    std::vector<u8> code;
    for (const u32 instruction : instructions) {
        auto bytes = std::bit_cast<std::array<u8, sizeof(u32)>>(instruction);
        if (byte_order != std::endian::native) {
            std::ranges::reverse(bytes);
        }
        code.insert(code.end(), bytes.begin(), bytes.end());
    }
    const auto read_at = [code](u64, std::span<u8> bytes) -> u64 {
        std::ranges::copy(code, bytes.begin());
        return code.size();
    };
    return {address, address + page_size, PROT_READ | PROT_EXEC,
            std::make_shared<const PageSource>(PageSource{"", read_at})};
}

}  // namespace pmusim::process
