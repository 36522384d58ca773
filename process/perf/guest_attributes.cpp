#include "process/perf/guest_attributes.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "process/perf/refusal.hpp"

namespace pmusim::process {
namespace {

constexpr u64 hardware_sample_fields = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_AUX;
constexpr u64 unmodelled_sample_fields = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                                         PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
                                         PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE;

/// Returns the size of the guest's structure. A longer one, from a later kernel's headers, is accepted if its
/// extra bytes are zero. For a bad size, this stores the supported size and throws E2BIG.
u32 read_size(Call& call, u64 address) {
    const u64 size_address = address + offsetof(perf_event_attr, size);
    const u32 given = StructReader(call.memory, size_address).integer(sizeof(u32));
    const u32 size = given == 0 ? PERF_ATTR_SIZE_VER0 : given;
    bool fits = size >= PERF_ATTR_SIZE_VER0 && size <= page_size;
    if (fits && size > sizeof(perf_event_attr)) {
        std::vector<u8> rest(size - sizeof(perf_event_attr));
        call.memory.read(address + sizeof(perf_event_attr), rest);
        fits = std::ranges::count(rest, 0) == std::ssize(rest);
    }
    if (!fits) {
        call.writer().integer(sizeof(u32), sizeof(perf_event_attr)).store(size_address);
        throw SystemCallError(E2BIG);
    }
    return size;
}

/// Makes the checks of Linux's `perf_copy_attr` and `perf_event_open` that depend on the attributes alone,
/// and those of the drivers on a generic event's number.
void check_validity(const perf_event_attr& attr) {
    require(attr.__reserved_1 == 0 && attr.__reserved_2 == 0 && attr.__reserved_3 == 0, EINVAL);
    require(attr.sample_type < PERF_SAMPLE_MAX && attr.read_format < PERF_FORMAT_MAX, EINVAL);
    require((attr.sample_type & PERF_SAMPLE_BRANCH_STACK) == 0 ||
                (attr.branch_sample_type < PERF_SAMPLE_BRANCH_MAX &&
                 (attr.branch_sample_type & ~u64{PERF_SAMPLE_BRANCH_PLM_ALL}) != 0),
            EINVAL);
    require(attr.freq != 0 || static_cast<i64>(attr.sample_period) >= 0, EINVAL);
    require(attr.inherit != 0 || attr.inherit_thread == 0, EINVAL);
    require(attr.inherit == 0 || (attr.sample_type & PERF_SAMPLE_READ) == 0, EINVAL);
    require((attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE) != PERF_SAMPLE_WEIGHT_TYPE, EINVAL);
    require((attr.sample_type & hardware_sample_fields) == 0 && attr.aux_output == 0, EOPNOTSUPP);

    if (attr.type == PERF_TYPE_HW_CACHE) {
        constexpr Field cache{7, 0};
        constexpr Field operation{15, 8};
        constexpr Field result{23, 16};
        require(cache.of(attr.config) < PERF_COUNT_HW_CACHE_MAX &&
                    operation.of(attr.config) < PERF_COUNT_HW_CACHE_OP_MAX &&
                    result.of(attr.config) < PERF_COUNT_HW_CACHE_RESULT_MAX,
                EINVAL);
    }
    require(attr.type != PERF_TYPE_HARDWARE || attr.config < PERF_COUNT_HW_MAX, EINVAL);
    constexpr std::array<u32, 4> types = {PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE, PERF_TYPE_HW_CACHE,
                                          PERF_TYPE_RAW};
    require(std::ranges::count(types, attr.type) != 0, ENOENT);
    require((attr.sample_type & PERF_SAMPLE_CALLCHAIN) == 0 || attr.sample_max_stack <= PERF_MAX_STACK_DEPTH,
            EOVERFLOW);

    // Models Linux's `perf_event_set_clock`. A PMU's interrupt may be an NMI, in which only the two monotonic
    // clocks are safe to read.
    const bool is_safe_in_nmi = attr.clockid == CLOCK_MONOTONIC || attr.clockid == CLOCK_MONOTONIC_RAW;
    const bool is_known = is_safe_in_nmi || attr.clockid == CLOCK_BOOTTIME || is_wall_clock(attr.clockid);
    require(attr.use_clockid == 0 || (attr.type == PERF_TYPE_SOFTWARE ? is_known : is_safe_in_nmi), EINVAL);
}

/// The upper 32 bits of a generic event's `config` may name a PMU by its type. Models Linux's
/// `perf_init_event`, which ignores a type that no PMU has.
void drop_pmu_type(perf_event_attr& attr) {
    if (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE) {
        const u64 type = attr.config >> PERF_PMU_TYPE_SHIFT;
        require(type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT && type != PERF_TYPE_BREAKPOINT,
                ENOENT);
        attr.config &= PERF_HW_EVENT_MASK;
    }
}

void refuse_unmodelled_features(Call& call, const perf_event_attr& attr) {
    const std::array<std::pair<bool, std::string_view>, 7> features = {
        {{(attr.sample_type & unmodelled_sample_fields) != 0,
          "registers, stacks, pages or cgroups in samples"},
         {attr.inherit_stat != 0, "inherit_stat"},
         {attr.exclude_host != 0, "exclude_host"},
         {attr.context_switch != 0, "context_switch"},
         {attr.write_backward != 0, "write_backward"},
         {attr.remove_on_exec != 0 || attr.sigtrap != 0, "remove_on_exec or sigtrap"},
         {attr.mmap_data != 0, "mmap_data"}}};
    for (const auto& [is_asked_for, name] : features) {
        if (is_asked_for) {
            refuse_event(call, {EINVAL, fmt::format("pmusim does not model {}", name)});
        }
    }
}

}  // namespace

perf_event_attr read_perf_attributes(Call& call, u64 address) {
    const u32 size = read_size(call, address);
    perf_event_attr attr{};
    const auto take = [&](auto& member) {
        const u64 offset = reinterpret_cast<const u8*>(&member) - reinterpret_cast<const u8*>(&attr);
        if (offset + sizeof(member) <= size) {
            member = StructReader(call.memory, address + offset).integer(sizeof(member));
        }
    };
    std::apply([&](auto&... members) { (take(members), ...); },
               std::tie(attr.type, attr.config, attr.sample_period, attr.sample_type, attr.read_format,
                        attr.wakeup_events, attr.config1, attr.branch_sample_type, attr.clockid,
                        attr.sample_max_stack, attr.__reserved_2, attr.__reserved_3));
    set_attr_flags(attr, StructReader(call.memory, address + attr_flags_offset).integer(sizeof(u64)),
                   call.memory.model().byte_order);

    drop_pmu_type(attr);
    check_validity(attr);
    refuse_unmodelled_features(call, attr);
    return attr;
}

}  // namespace pmusim::process
