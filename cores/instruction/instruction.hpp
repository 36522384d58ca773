#pragma once

#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "base/events.hpp"
#include "cores/instruction/registers.hpp"

namespace pmusim {

// The kinds of work that a core's file gives a pipe and a latency.
#define PMUSIM_WORK_KINDS(KIND)                                                \
    KIND(alu)                                                                  \
    KIND(shifted_alu)   /* an operand goes through the shifter first */        \
    KIND(multiply)      /* 32 x 32 to 32 bits */                               \
    KIND(long_multiply) /* a 64-bit result */                                  \
    KIND(divide)                                                               \
    KIND(load)                                                                 \
    KIND(store)                                                                \
    KIND(branch)                                                               \
    KIND(float_move)                                                           \
    KIND(float_add) /* compares and conversions too */                         \
    KIND(float_multiply)                                                       \
    KIND(float_multiply_add)                                                   \
    KIND(single_divide) /* square roots too */                                 \
    KIND(double_divide)                                                        \
    KIND(float_to_integer) /* a move to an integer register or to the flags */ \
    KIND(simd)                                                                 \
    KIND(simd_multiply) /* vector floating point too */                        \
    KIND(barrier)                                                              \
    KIND(system)

enum class Work : u8 { PMUSIM_WORK_KINDS(PMUSIM_ENUMERATOR) };
inline constexpr std::array work_names = {PMUSIM_WORK_KINDS(PMUSIM_NAME)};

struct Branch {
    enum class Kind : u8 { none, jump, call, function_return };

    Kind kind = Kind::none;
    bool conditional = false;
    /// Where an immediate branch goes. An indirect one has none.
    std::optional<u64> target;
};

/// An instruction's one access to memory, which may be several registers long.
struct MemoryUse {
    enum class Kind : u8 { none, load, store };

    Kind kind = Kind::none;
    u16 bytes = 0;
    /// More than one register is transferred.
    bool multiple = false;
    /// The sources that make up the address.
    SlotSet address;
    /// The destination that receives the written-back address, which is ready long before a loaded value.
    SlotSet written_back;
    /// The address decides how many of `bytes` are really transferred.
    bool partial = false;
    /// A hint, of kind `none`, that fetches a line. Its instruction is stateful.
    bool preloads = false;
};

// What fast-forward may know about an instruction's results. It needs none of this for instructions whose
// inputs stay the same, so only those that count, copy and compare are described.
namespace affine {

/// How a narrow result fills its slot.
struct Format {
    u8 bits = 64;
    bool sign_extended = false;

    constexpr u64 fit(u64 value) const {
        return sign_extended ? static_cast<u64>(sign_extend(value, bits)) : value & low_mask(bits);
    }
    constexpr bool operator==(const Format&) const = default;
};

/// factor * slot + constant
struct Term {
    Slot slot = slot::zero;
    i64 factor = 1;
    u64 constant = 0;
};

/// destination = format(left + right), or format(left - right). Moves, left shifts and extensions are sums.
struct Sum {
    /// A compare has none.
    std::optional<Slot> destination;
    Term left;
    Term right;
    bool subtract = false;
    Format format;
    /// The flags that are set as ARM's ADDS or SUBS would set them. Other destinations are not described.
    SlotSet flags;
};

/// The results, and whether a branch is taken, depend on the two terms only through one relation.
struct Comparison {
    enum class Relation : u8 { equal, signed_less, unsigned_less };

    Relation relation = Relation::equal;
    Term left;
    Term right;
    u8 bits = 64;
};

/// A load or store of whole elements, one for each register, from the lowest address up.
struct Transfer {
    std::vector<Slot> registers;
    /// An element's size, and how a loaded one is extended. An element that is sign-extended into a 32-bit
    /// register with zeros above cannot be put this way, and is left undescribed.
    Format element;
};

using Description = std::variant<std::monostate, Sum, Comparison, Transfer>;

}  // namespace affine

/// All that timing and fast-forward know of a decoded instruction.
///
/// Its results are a function of `sources`, `merged` and what it loads, and it changes nothing but
/// `destinations`, what it stores and, if it is a branch, the location. Anything else must be `stateful`.
struct Instruction {
    std::string_view name;
    Location location;
    u8 size = 0;
    Work work = Work::alu;

    SlotSet sources;
    SlotSet destinations;
    /// Destinations of which a part survives, such as the other half of a slot or sticky status bits. Timing
    /// does not wait for their old values.
    SlotSet merged;
    /// The slots that its guard reads. If the guard fails, the instruction has no effect.
    SlotSet condition;
    /// The source that is needed only once the others have been shifted or multiplied.
    SlotSet addend;

    Branch branch;
    MemoryUse memory;
    affine::Description affine;
    /// An event of its own, such as a barrier's.
    std::optional<Event> event;

    /// It uses state outside the slots and RAM, such as the exclusive monitor.
    bool stateful = false;
    /// It runs on its own, with the rest of the system in step before and after: system registers and calls.
    bool synchronises = false;
    /// The core lacks it. Its result is right, and TrapKind::emulated_float follows, for the kernel's time.
    bool emulated = false;
    /// Its inputs decide whether it faults. A sum does so on signed overflow, and a comparison by its
    /// relation.
    bool may_trap = false;
    /// It is a delay slot: nothing comes between it and the branch before it, and a fault restarts the
    /// branch.
    bool in_delay_slot = false;
    /// If its guard fails it does not count as an instruction.
    bool annulled_when_skipped = false;

    /// Its ops, as a range of its block's.
    u16 first_op = 0;
    u16 end_op = 0;
};

}  // namespace pmusim
