#pragma once

#include <type_traits>
#include <utility>

#include "cores/isa/arm/conditions.hpp"
#include "cores/isa/arm32/state.hpp"
#include "cores/isa/arm32/variant.hpp"
#include "cores/isa/block_builder.hpp"
#include "cores/isa/encoding.hpp"

namespace pmusim::arm32::integer {

using arm::Condition;
using arm::condition_holds;

namespace scratch {

/// The value of r15, for the rare instruction that takes it as an ordinary operand.
inline constexpr Slot pc_value = slot::first_scratch;
/// An operand that needed an op of its own.
inline constexpr Slot operand = slot::first_scratch + 1;
/// A result on its way to the PC.
inline constexpr Slot target = slot::first_scratch + 2;
/// A result that nothing wants.
inline constexpr Slot discard = slot::first_scratch + 3;

}  // namespace scratch

/// Thrown while decoding what the manual calls UNDEFINED or UNPREDICTABLE, before any op is emitted that
/// changes a register. Both become undefined instructions, as the architecture allows.
struct Refused {};

inline void refuse_if(bool forbidden) {
    if (forbidden) {
        throw Refused{};
    }
}

/// The instruction being decoded. Naming a register through it also records the dependence.
class Decoder {
public:
    /// The instruction has been begun.
    Decoder(BlockBuilder& builder, const Arm32Variant& core, Condition condition)
        : block(builder), variant(core), condition_(condition) {}

    Instruction& instruction() const { return block.current(); }
    Condition condition() const { return condition_; }
    bool is_thumb() const { return (instruction().location.mode & mode::thumb) != 0; }
    bool in_it_block() const { return mode::itstate.of(instruction().location.mode) != 0; }
    /// What reading r15 gives.
    u32 pc_value() const { return instruction().location.pc + (is_thumb() ? 4 : 8); }
    u32 aligned_pc_value() const { return align_down(pc_value(), 4); }
    /// The S bit. A 16-bit encoding has none, and sets the flags unless it is in an IT block.
    bool sets_flags(const Fields& fields) const;

    /// Makes the rest of the instruction depend on its condition.
    void guard();

    /// Refuses r15.
    Slot source(u32 number) const;
    Slot source_or_pc(u32 number);
    /// For an operand that is left out by naming r15, or by a pattern without the letter.
    Slot optional_source(const Fields& fields, char letter) const;
    /// Refuses r15.
    Slot destination(u32 number) const;
    /// Notes that the instruction may set the sticky Q flag.
    void may_saturate() const;
    /// Notes that the instruction is a branch, which within an IT block must be the last.
    void branches(Branch::Kind kind, std::optional<u64> target = std::nullopt) const;

    void emit_constant(Slot destination, u32 value);

    BlockBuilder& block;
    const Arm32Variant& variant;

private:
    Condition condition_;
};

/// Calls `visit` with `value` as a compile-time constant, to pick a specialised handler. `Last` is the
/// highest value that there is.
template <auto Last, typename Visit>
void specialise(decltype(Last) value, Visit visit) {
    using Value = decltype(Last);
    if (value == Last) {
        visit(std::integral_constant<Value, Last>{});
    } else if constexpr (static_cast<int>(Last) > 0) {
        specialise<static_cast<Value>(static_cast<int>(Last) - 1)>(value, visit);
    }
}

/// The field i, with q above it: Thumb's MOVW and MOVT hold their bits out of order.
inline u32 plain_immediate(const Fields& fields) {
    return fields['q'] << fields.pattern.width_of('i') | fields['i'];
}

inline u32 word_in(const Cpu& cpu, Slot index) {
    return static_cast<u32>(cpu[index]);
}

inline i64 signed_word_in(const Cpu& cpu, Slot index) {
    return static_cast<i32>(cpu[index]);
}

inline void set_nz(Cpu& cpu, u32 result) {
    cpu[slot::n] = result >> 31;
    cpu[slot::z] = result == 0 ? 1 : 0;
}

}  // namespace pmusim::arm32::integer
