#pragma once

#include "kernel/common/event_attributes.hpp"
#include "kernel/perf/sampled_registers.hpp"

namespace pmusim {

/// Gives an event with call chains the attributes of `--call-graph dwarf,BYTES`.
inline void ask_for_stack_copies(EventAttributes& attributes, ArchitectureId architecture, u32 bytes) {
    attributes.call_chain_method = CallChainMethod::frame_pointers;
    attributes.exclude_user_chain = true;
    attributes.sample_type |=
        PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
    attributes.user_registers |= all_sampled_registers(architecture);
    attributes.user_stack_bytes = bytes;
}

}  // namespace pmusim
