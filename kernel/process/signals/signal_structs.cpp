#include "kernel/process/signals/signal_structs.hpp"

namespace pmusim::process {

void write_signal_info(StructWriter& writer, const SignalInfo& info) {
    writer.integer(sizeof(i32), info.number).integer(sizeof(i32), 0).integer(sizeof(i32), info.code);
    if (info.cause.empty()) {
        writer.align_to_word().integer(sizeof(u32), info.sender).integer(sizeof(u32), info.sender_detail);
        writer.word(info.value);
    } else {
        writer.word(info.fault_address);
    }
    writer.pad_to(signal_info_size);
}

SignalInfo read_signal_info(StructReader reader) {
    SignalInfo info;
    reader.skip_to(2 * sizeof(i32));  // si_signo and si_errno
    info.code = static_cast<int>(reader.signed_integer(sizeof(i32)));
    reader.align_to_word();
    info.sender = reader.integer(sizeof(u32));
    info.sender_detail = reader.integer(sizeof(u32));
    info.value = reader.word();
    return info;
}

void write_alternate_stack(StructWriter& writer, const AlternateStack& stack, u64 stack_pointer) {
    writer.word(stack.start).integer(sizeof(i32), stack.flags_at(stack_pointer)).word(stack.size);
}

}  // namespace pmusim::process
