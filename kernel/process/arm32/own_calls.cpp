#include "kernel/process/arm32/own_calls.hpp"

#include "kernel/process/arm32/signal_frame.hpp"
#include "kernel/process/calls/calls.hpp"

namespace pmusim::process::arm32_port {
namespace {

/// A 64-bit argument takes the next pair of registers that starts at an even one.
Call& with_wide_argument(Call& call, unsigned index) {
    const auto low = static_cast<unsigned>(align_up(index, 2));
    call.arguments[index] = call[low] | call[low + 1] << 32;
    return call;
}

Call& with_signed_argument(Call& call, unsigned index) {
    call.arguments[index] = call.signed_word(index);
    return call;
}

}  // namespace

Result mmap2(Call& call) {
    call.arguments[5] *= page_size;
    return calls::mmap(call);
}

Result pread64(Call& call) {
    return calls::pread(with_wide_argument(call, 3));
}

Result pwrite64(Call& call) {
    return calls::pwrite(with_wide_argument(call, 3));
}

Result truncate32(Call& call) {
    return calls::truncate(with_signed_argument(call, 1));
}

Result ftruncate32(Call& call) {
    return calls::ftruncate(with_signed_argument(call, 1));
}

Result truncate64(Call& call) {
    return calls::truncate(with_wide_argument(call, 1));
}

Result ftruncate64(Call& call) {
    return calls::ftruncate(with_wide_argument(call, 1));
}

Result cacheflush(Call& call) {
    // Only the arguments are left to check: a store drops the code that was decoded from its page.
    require(call[1] >= call[0] && call[2] == 0, EINVAL);
    require(call.process().space.is_mapped(page_of(call[0]), align_up(call[1], page_size)), EFAULT);
    return 0;
}

Result set_tls(Call& call) {
    call.registers().slots[slot::thread_pointer] = call[0];
    return 0;
}

Result get_tls(Call& call) {
    return call.registers().slots[slot::thread_pointer];
}

Result sigreturn(Call& call) {
    pop_signal_frame(call, FrameKind::plain);
    return std::nullopt;
}

Result rt_sigreturn(Call& call) {
    pop_signal_frame(call, FrameKind::with_info);
    return std::nullopt;
}

}  // namespace pmusim::process::arm32_port
