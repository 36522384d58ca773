#include "cores/isa/arm32/integer/decoder.hpp"

namespace pmusim::arm32::integer {
namespace {

void set_constant(Cpu& cpu, const Op& op) {
    cpu[op.d] = op.imm;
}

}  // namespace

bool Decoder::sets_flags(const Fields& fields) const {
    return instruction().size == 2 ? !in_it_block() : fields.flag('S');
}

void Decoder::guard() {
    if (condition_ == Condition::always) {
        return;
    }
    instruction().condition = flags_tested_by(condition_);
    specialise<Condition::le>(condition_, [&](auto tested) { block.guard<condition_holds<tested()>>(); });
}

Slot Decoder::source(u32 number) const {
    refuse_if(number == pc);
    instruction().sources.add(number);
    return number;
}

Slot Decoder::source_or_pc(u32 number) {
    if (number != pc) {
        return source(number);
    }
    emit_constant(scratch::pc_value, pc_value());
    return scratch::pc_value;
}

Slot Decoder::optional_source(const Fields& fields, char letter) const {
    return fields.has(letter) && fields[letter] != pc ? source(fields[letter]) : slot::zero;
}

Slot Decoder::destination(u32 number) const {
    refuse_if(number == pc);
    instruction().destinations.add(number);
    return number;
}

void Decoder::may_saturate() const {
    instruction().destinations.add(q_flag);
    instruction().merged.add(q_flag);
}

void Decoder::branches(Branch::Kind kind, std::optional<u64> target) const {
    refuse_if(mode::itstate.of(block.next_location().mode) != 0);
    instruction().branch = {kind, condition_ != Condition::always, target};
}

void Decoder::emit_constant(Slot destination, u32 value) {
    block.emit<set_constant>({.d = destination, .imm = value});
}

}  // namespace pmusim::arm32::integer
