#pragma once

#include "process/common/signal_state.hpp"
#include "process/memory/user_memory.hpp"

// These functions read and write the structures of the signal calls, in the port's layout and with its
// numbers.
namespace pmusim::process {

inline constexpr u64 signal_info_size = 128;

/// Returns whether the port orders the members of these structures as IRIX does, which MIPS has kept.
inline bool follows_irix(const DataModel& model) {
    return model.conventions.signals.layout == SignalLayout::irix;
}

/// Writes a siginfo_t. The writer must be empty.
void write_signal_info(StructWriter& writer, const SignalInfo& info);
/// Reads the members of a siginfo_t that a sender fills in.
SignalInfo read_signal_info(StructReader reader);

SignalAction read_signal_action(StructReader reader);
void write_signal_action(StructWriter& writer, const SignalAction& action);

/// Holds the members of a stack_t.
struct StackRequest {
    AlternateStack stack;
    u32 flags = 0;
};

StackRequest read_alternate_stack(StructReader reader);
void write_alternate_stack(StructWriter& writer, const AlternateStack& stack, u64 stack_pointer);

}  // namespace pmusim::process
