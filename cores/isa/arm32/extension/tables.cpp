#include "cores/isa/arm32/extension/tables.hpp"

#include "cores/isa/arm32/extension/decoder.hpp"

namespace pmusim::arm32 {
namespace {

const ExtensionEncoding* find_row(u32 word) {
    for (const auto table : extension_tables) {
        if (const ExtensionEncoding* row = find_encoding(table(), word)) {
            return row;
        }
    }
    return nullptr;
}

}  // namespace

void decode_extension(BlockBuilder& block, const Arm32Variant& variant, u32 word, u32 pc_value) {
    const ExtensionEncoding* row = find_row(word);
    if (row == nullptr) {
        block.current().name = "undefined";
        block.fault(TrapKind::undefined_instruction);
        return;
    }
    block.current().name = row->name;
    try {
        ExtensionDecoder decoder(block, variant, pc_value);
        row->decode(decoder, {row->pattern, word});
    } catch (const UndefinedEncoding&) {
        block.fault(TrapKind::undefined_instruction);
    }
}

}  // namespace pmusim::arm32
