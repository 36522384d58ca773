#pragma once

#include <vector>

#include <linux/perf_event.h>

#include "kernel/common/perf_reading.hpp"

namespace pmusim {

struct SampledRegisters {
    /// This is a PERF_SAMPLE_REGS_ABI_* value. With PERF_SAMPLE_REGS_ABI_NONE, there are no values.
    u64 abi = PERF_SAMPLE_REGS_ABI_NONE;
    /// There is a value for each bit of the event's mask, from the lowest up.
    std::vector<u64> values;
};

/// A record gives the size of such a field, and then its bytes. Zeros make up for what `bytes` lacks.
template <typename Size>
struct SizedBytes {
    Size size = 0;
    std::vector<u8> bytes;
};

struct BranchStack {
    u64 count = 0;
    u64 hardware_index = 0;
    /// Each branch has three words: its source, its target and its flags.
    std::vector<u64> words;
    std::vector<u64> counters;
};

/// These are the fields that few samples have. Each starts with the value that Linux gives it when the PMU
/// supplies none.
struct SampleExtras {
    /// An event needs extras only if its `sample_type` has one of these bits.
    static constexpr u64 filled_fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER |
                                         PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR |
                                         PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
                                         PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE;

    u64 address = 0;
    std::vector<CountValue> counts;
    /// Empty raw data has a size of 4, because the size includes the padding.
    SizedBytes<u32> raw{.size = 4};
    BranchStack branches;
    SampledRegisters user_registers;
    SizedBytes<u64> user_stack;
    /// The kernel could read this many of the stack's bytes. perf_event_open(2) calls it `dyn_size`.
    u64 user_stack_copied = 0;
    u64 weight = 0;
    u64 data_source = PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |
                      PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA);
    u64 transaction = 0;
    SampledRegisters interrupt_registers;
    u64 physical_address = 0;
    u64 cgroup = 0;
    u64 data_page_size = 0;
    u64 code_page_size = 0;
    SizedBytes<u64> aux;
};

}  // namespace pmusim
