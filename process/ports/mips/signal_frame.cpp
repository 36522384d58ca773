#include "process/ports/mips/signal_frame.hpp"

#include "process/calls/signal_calls.hpp"
#include "process/memory/signal_structs.hpp"
#include "process/ports/mips/registers.hpp"
#include "process/tasks/signal_delivery.hpp"

namespace pmusim::process::mips_port {
namespace {

/// A plain frame, which only o32 has, is a sigcontext and a mask. The other is a siginfo_t and a ucontext_t.
enum class FrameKind : u8 { plain, with_info };

/// The offsets of the fields of a sigcontext, and its size.
struct ContextLayout {
    u64 pc;
    u64 regs;
    u64 fpregs;
    u64 fpc_csr;
    u64 used_math;
    u64 mdhi;
    u64 mdlo;
    u64 size;
};

constexpr ContextLayout o32_context = {.pc = 8,
                                       .regs = 16,
                                       .fpregs = 272,
                                       .fpc_csr = 532,
                                       .used_math = 540,
                                       .mdhi = 552,
                                       .mdlo = 560,
                                       .size = 592};
constexpr ContextLayout n64_context = {.pc = 576,
                                       .regs = 0,
                                       .fpregs = 256,
                                       .fpc_csr = 584,
                                       .used_math = 588,
                                       .mdhi = 512,
                                       .mdlo = 544,
                                       .size = 600};

/// Every frame starts with room for the handler to save its arguments in, and two unused words.
constexpr u64 header_size = 24;
constexpr u64 user_context_offset = header_size + signal_info_size;
/// Linux leaves this gap below the interrupted code's stack.
constexpr u64 stack_gap = 32;

constexpr u32 li_v0 = 0x24020000;
constexpr u32 syscall = 0x0000000c;
constexpr u32 o32_sigreturn_number = 4119;
constexpr u32 o32_rt_sigreturn_number = 4193;
constexpr u32 n64_rt_sigreturn_number = 5211;

const ContextLayout& context_layout(const DataModel& model) {
    return is_o32(model) ? o32_context : n64_context;
}

/// Returns the offset of uc_stack, which follows uc_flags and uc_link.
u64 stack_offset(const DataModel& model) {
    return user_context_offset + u64{2} * model.word_size;
}

u64 context_offset(const DataModel& model, FrameKind kind) {
    constexpr u64 stack_words = 3;
    return kind == FrameKind::plain
               ? header_size
               : align_up(stack_offset(model) + stack_words * model.word_size, sizeof(u64));
}

/// These are the offsets in o32's sigcontext of DSPControl and of the DSP extension's three further
/// accumulators.
constexpr u64 o32_dsp = 544;
constexpr u64 o32_hi1 = 568;

/// Calls `visit` with the slot and the offset of each of the DSP extension's registers.
template <typename Visit>
void for_each_dsp_register(const DataModel& model, Visit visit) {
    if (!is_o32(model)) {
        return;
    }
    visit(mips::dsp_control, o32_dsp);
    for (unsigned number = 1; number < mips::accumulators.size(); ++number) {
        const u64 offset = o32_hi1 + (number - 1) * sizeof(u64);
        visit(mips::accumulators[number].hi, offset);
        visit(mips::accumulators[number].lo, offset + sizeof(u32));
    }
}

void store_context(UserMemory& memory, u64 address, const Registers& registers) {
    const ContextLayout& at = context_layout(memory.model());
    const auto store = [&](u64 offset, unsigned size, u64 value) {
        StructWriter(memory).integer(size, value).store(address + offset);
    };
    for (unsigned number = 0; number < mips::fpr_count; ++number) {
        store(at.regs + number * sizeof(u64), sizeof(u64), registers.slots[number]);
        store(at.fpregs + number * sizeof(u64), sizeof(u64), registers.slots[mips::fpr(number)]);
    }
    store(at.pc, sizeof(u64), registers.location.pc);
    store(at.mdhi, sizeof(u64), registers.slots[mips::hi]);
    store(at.mdlo, sizeof(u64), registers.slots[mips::lo]);
    store(at.fpc_csr, sizeof(u32), mips::read_fcsr(registers));
    store(at.used_math, sizeof(u32), 1);
    for_each_dsp_register(
        memory.model(), [&](Slot saved, u64 offset) { store(offset, sizeof(u32), registers.slots[saved]); });
}

void restore_context(Call& call, u64 address) {
    const DataModel& model = call.memory.model();
    const ContextLayout& at = context_layout(model);
    const auto load = [&](u64 offset, unsigned size) {
        return StructReader(call.memory, address + offset).integer(size);
    };
    Registers restored = call.registers();
    for (unsigned number = 1; number < slot::integer_count; ++number) {
        restored.slots[number] = to_register(model, load(at.regs + number * sizeof(u64), sizeof(u64)));
    }
    for (unsigned number = 0; number < mips::fpr_count; ++number) {
        restored.slots[mips::fpr(number)] = load(at.fpregs + number * sizeof(u64), sizeof(u64));
    }
    restored.location.pc = from_register(model, load(at.pc, sizeof(u64)));
    restored.slots[mips::hi] = to_register(model, load(at.mdhi, sizeof(u64)));
    restored.slots[mips::lo] = to_register(model, load(at.mdlo, sizeof(u64)));
    for_each_dsp_register(model, [&](Slot saved, u64 offset) {
        restored.slots[saved] = mips::extend_word(load(offset, sizeof(u32)));
    });
    restored.slots[mips::dsp_control] &= mips::dsp::all_fields;
    mips::write_fcsr(restored, load(at.fpc_csr, sizeof(u32)));
    call.task.blocked_signals =
        StructReader(call.memory, address + at.size).signal_set() & ~unblockable_signals;
    call.registers() = restored;
}

Result pop_signal_frame(Call& call, FrameKind kind) {
    const DataModel& model = call.memory.model();
    const u64 address = call.abi().stack_pointer(call.registers());
    try {
        restore_context(call, address + context_offset(model, kind));
        if (kind == FrameKind::with_info) {
            // Linux also ignores a failure to restore the alternate stack.
            calls::change_alternate_stack(call, StructReader(call.memory, address + stack_offset(model)));
        }
    } catch (const SystemCallError&) {
        force_signal(call.task, {.number = SIGSEGV, .cause = "a damaged signal frame"});
    }
    return std::nullopt;
}

}  // namespace

u64 return_page(const DataModel& model) {
    return is_o32(model) ? 0x77ff'7000 : 0xff'f7ff'f000;
}

Region signal_return_page(const DataModel& model) {
    const u32 rt_sigreturn_number = is_o32(model) ? o32_rt_sigreturn_number : n64_rt_sigreturn_number;
    // The return code has two instructions for each FrameKind.
    const std::array code = {li_v0 | o32_sigreturn_number, syscall, li_v0 | rt_sigreturn_number, syscall};
    return code_page(return_page(model) + vdso_return_offset, code, model.byte_order);
}

void push_signal_frame(UserMemory& memory, Registers& registers, const SignalDelivery& delivery) {
    const DataModel& model = memory.model();
    const bool has_info = !is_o32(model) || (delivery.action.flags & SA_SIGINFO) != 0;
    const FrameKind kind = has_info ? FrameKind::with_info : FrameKind::plain;
    const u64 context = context_offset(model, kind);
    // The writer starts after the header, because write_signal_info needs the siginfo_t at the start of its
    // writer.
    StructWriter body(memory);
    if (has_info) {
        write_signal_info(body, delivery.info);
        body.pad_to(stack_offset(model) - header_size);
        write_alternate_stack(body, delivery.alternate_stack,
                              from_register(model, registers.slots[mips::sp]));
    }
    body.pad_to(context - header_size + context_layout(model).size).signal_set(delivery.old_mask);
    const u64 address =
        align_down(delivery.stack_top - stack_gap - header_size - body.size(), u64{2} * model.word_size);
    body.store(address + header_size);
    store_context(memory, address + context, registers);

    registers.slots[a0] = model.conventions.signals.numbers.to_guest(delivery.info.number);
    registers.slots[a1] = has_info ? address + header_size : 0;
    registers.slots[a2] = address + (has_info ? user_context_offset : context);
    registers.slots[mips::sp] = address;
    registers.slots[mips::ra] =
        return_page(model) + vdso_return_offset + static_cast<u64>(kind) * 2 * mips::instruction_bytes;
    registers.slots[t9] = to_register(model, delivery.action.handler);
    registers.location.pc = delivery.action.handler;
}

Result sigreturn(Call& call) {
    return pop_signal_frame(call, FrameKind::plain);
}

Result rt_sigreturn(Call& call) {
    return pop_signal_frame(call, FrameKind::with_info);
}

}  // namespace pmusim::process::mips_port
