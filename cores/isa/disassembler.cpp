#include "cores/isa/disassembler.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace pmusim {

std::string disassemble_with_capstone(cs_arch architecture, unsigned mode, u64 address,
                                      std::span<const u8> code) {
    constexpr std::size_t longest_instruction = 4;
    std::string text =
        fmt::format(".byte {:#04x}", fmt::join(code.first(std::min(code.size(), longest_instruction)), ", "));
    csh handle = 0;
    if (cs_open(architecture, static_cast<cs_mode>(mode), &handle) != CS_ERR_OK) {
        return text;
    }
    cs_insn* instruction = nullptr;
    if (cs_disasm(handle, code.data(), code.size(), address, 1, &instruction) == 1) {
        const std::string_view operands = instruction->op_str;
        text = fmt::format("{}{}{}", instruction->mnemonic, operands.empty() ? "" : " ", operands);
        cs_free(instruction, 1);
    }
    cs_close(&handle);
    return text;
}

}  // namespace pmusim
