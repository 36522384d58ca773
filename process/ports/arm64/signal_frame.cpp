#include "process/ports/arm64/signal_frame.hpp"

#include "cores/isa/arm64/state.hpp"
#include "process/calls/signal_calls.hpp"
#include "process/memory/signal_structs.hpp"
#include "process/tasks/signal_delivery.hpp"

namespace pmusim::process::arm64_port {
namespace {

/// These are offsets in a signal frame, which holds a siginfo_t, a ucontext_t, and a frame record for
/// unwinders.
namespace at {

constexpr u64 context = signal_info_size;
constexpr u64 stack = context + 16;
constexpr u64 mask = context + 40;
constexpr u64 fault_address = context + 176;
constexpr u64 extensions = fault_address + 288;
constexpr u64 frame_record = extensions + 4096;

}  // namespace at

constexpr u64 frame_alignment = 16;
constexpr Slot frame_pointer = 29;

constexpr u32 fpsimd_magic = 0x46508001;
constexpr u32 fpsimd_size = 528;
constexpr unsigned vector_slot_count = 2 * arm64::vector_count;

constexpr u32 mov_x8 = 0xd2800008;
constexpr Field imm16{20, 5};
constexpr u32 svc = 0xd4000001;
constexpr u32 rt_sigreturn_number = 139;
constexpr std::array<u32, 2> return_code = {mov_x8 | imm16.with(rt_sigreturn_number), svc};

void write_fpsimd(StructWriter& frame, const Registers& registers) {
    for (const u32 value :
         {fpsimd_magic, fpsimd_size, arm64::read_fpsr(registers), arm64::read_fpcr(registers)}) {
        frame.integer(sizeof(u32), value);
    }
    for (unsigned half = 0; half < vector_slot_count; ++half) {
        frame.word(registers.slots[arm64::vector_slot(0) + half]);
    }
}

void read_fpsimd(StructReader& frame, Registers& registers) {
    require(frame.integer(sizeof(u32)) == fpsimd_magic && frame.integer(sizeof(u32)) == fpsimd_size, EINVAL);
    arm64::write_fpsr(registers, frame.integer(sizeof(u32)));
    arm64::write_fpcr(registers, frame.integer(sizeof(u32)));
    for (unsigned half = 0; half < vector_slot_count; ++half) {
        registers.slots[arm64::vector_slot(0) + half] = frame.word();
    }
}

void restore_context(Call& call, u64 address) {
    require(address % frame_alignment == 0, EINVAL);
    Registers restored = call.registers();
    StructReader frame(call.memory, address);
    frame.skip_to(at::mask);
    const SignalSet mask = frame.signal_set();
    frame.skip_to(at::fault_address + sizeof(u64));
    for (Slot number = 0; number <= arm64::sp; ++number) {
        restored.slots[number] = frame.word();
    }
    restored.location.pc = frame.word();
    arm64::write_nzcv(restored, frame.word());
    frame.skip_to(at::extensions);
    read_fpsimd(frame, restored);

    call.registers() = restored;
    call.task.blocked_signals = mask & ~unblockable_signals;
    // Linux also ignores a failure to restore the alternate stack.
    calls::change_alternate_stack(call, StructReader(call.memory, address + at::stack));
}

}  // namespace

Region signal_return_page() {
    return code_page(return_page + vdso_return_offset, return_code, std::endian::little);
}

void push_signal_frame(UserMemory& memory, Registers& registers, const SignalDelivery& delivery) {
    const SignalAction& action = delivery.action;
    StructWriter frame(memory);
    write_signal_info(frame, delivery.info);
    write_alternate_stack(frame.pad_to(at::stack), delivery.alternate_stack, registers.slots[arm64::sp]);
    frame.signal_set(delivery.old_mask).pad_to(at::fault_address).word(delivery.info.fault_address);
    for (Slot number = 0; number <= arm64::sp; ++number) {
        frame.word(registers.slots[number]);
    }
    frame.word(registers.location.pc).word(arm64::read_nzcv(registers));
    write_fpsimd(frame.pad_to(at::extensions), registers);
    frame.pad_to(at::frame_record).word(registers.slots[frame_pointer]).word(registers.slots[arm64::lr]);
    const u64 address = align_down(delivery.stack_top - frame.size(), frame_alignment);
    frame.store(address);

    registers.slots[0] = delivery.info.number;
    if ((action.flags & SA_SIGINFO) != 0) {
        registers.slots[1] = address;
        registers.slots[2] = address + at::context;
    }
    registers.slots[arm64::sp] = address;
    registers.slots[frame_pointer] = address + at::frame_record;
    registers.slots[arm64::lr] =
        (action.flags & SignalAction::has_restorer) != 0 ? action.restorer : return_page + vdso_return_offset;
    registers.location.pc = action.handler;
}

Result rt_sigreturn(Call& call) {
    try {
        restore_context(call, call.registers().slots[arm64::sp]);
    } catch (const SystemCallError&) {
        force_signal(call.task, {.number = SIGSEGV, .cause = "a damaged signal frame"});
    }
    return std::nullopt;
}

}  // namespace pmusim::process::arm64_port
