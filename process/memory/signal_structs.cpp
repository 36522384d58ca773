#include "process/memory/signal_structs.hpp"

namespace pmusim::process {
namespace {

/// Returns the offset of si_code, which comes before si_errno on MIPS and after it elsewhere.
u64 code_offset(const DataModel& model) {
    return (follows_irix(model) ? 1 : 2) * sizeof(i32);
}

constexpr u64 common_members_size = 3 * sizeof(i32);

}  // namespace

void write_signal_info(StructWriter& writer, const SignalInfo& info) {
    const SignalConventions& signals = writer.model().conventions.signals;
    writer.integer(sizeof(i32), signals.numbers.to_guest(info.number)).pad_to(code_offset(writer.model()));
    writer.integer(sizeof(i32), signals.codes.to_guest(info.code)).pad_to(common_members_size);
    if (info.file) {
        writer.word(info.file->band).integer(sizeof(i32), info.file->descriptor);
    } else if (info.cause.empty()) {
        writer.align_to_word().integer(sizeof(u32), info.sender).integer(sizeof(u32), info.sender_detail);
        if (info.child_status) {
            const int status = *info.child_status;
            writer.integer(sizeof(i32), info.code == CLD_EXITED ? status : signals.numbers.to_guest(status));
        } else {
            writer.word(info.value);
        }
    } else {
        writer.word(info.fault_address);
    }
    writer.pad_to(signal_info_size);
}

SignalInfo read_signal_info(StructReader reader) {
    SignalInfo info;
    reader.skip_to(code_offset(reader.model()));
    info.code = reader.model().conventions.signals.codes.to_host(
        static_cast<int>(reader.signed_integer(sizeof(i32))));
    reader.skip_to(common_members_size);
    reader.align_to_word();
    info.sender = reader.integer(sizeof(u32));
    info.sender_detail = reader.integer(sizeof(u32));
    info.value = reader.word();
    return info;
}

SignalAction read_signal_action(StructReader reader) {
    SignalAction action;
    if (follows_irix(reader.model())) {
        action.flags = reader.integer(sizeof(u32));
        action.handler = reader.word();
    } else {
        action.handler = reader.word();
        action.flags = reader.word();
        action.restorer = reader.word();
    }
    action.flags = reader.model().conventions.signals.action_flags.to_host(action.flags);
    action.mask = reader.signal_set() & ~unblockable_signals;
    return action;
}

void write_signal_action(StructWriter& writer, const SignalAction& action) {
    const u32 flags =
        writer.model().conventions.signals.action_flags.to_guest(static_cast<int>(action.flags));
    if (follows_irix(writer.model())) {
        writer.integer(sizeof(u32), flags).word(action.handler);
    } else {
        writer.word(action.handler).word(flags).word(action.restorer);
    }
    writer.signal_set(action.mask);
}

StackRequest read_alternate_stack(StructReader reader) {
    StackRequest request;
    request.stack.start = reader.word();
    if (follows_irix(reader.model())) {
        request.stack.size = reader.word();
        request.flags = reader.integer(sizeof(u32));
    } else {
        request.flags = reader.integer(sizeof(u32));
        request.stack.size = reader.word();
    }
    return request;
}

void write_alternate_stack(StructWriter& writer, const AlternateStack& stack, u64 stack_pointer) {
    const u32 flags = stack.flags_at(stack_pointer) | (stack.disarms ? AlternateStack::ss_autodisarm : 0);
    if (follows_irix(writer.model())) {
        writer.word(stack.start).word(stack.size).integer(sizeof(i32), flags).align_to_word();
    } else {
        writer.word(stack.start).integer(sizeof(i32), flags).word(stack.size);
    }
}

}  // namespace pmusim::process
