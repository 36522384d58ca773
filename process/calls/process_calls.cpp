// This file has uname, sysinfo and the calls on resource limits.

#include <array>

#include <fmt/format.h>
#include <sys/resource.h>

#include "process/calls/arguments.hpp"
#include "process/calls/call_rows.hpp"

namespace pmusim::process::calls {
namespace {

constexpr u64 unlimited = ~u64{0};
constexpr u64 max_descriptors = 4096;

struct Limit {
    u64 soft = unlimited;
    u64 hard = unlimited;

    bool operator==(const Limit&) const = default;
};

Limit limit_of(const Process& process, int resource) {
    require(resource >= 0 && resource < RLIM_NLIMITS, EINVAL);
    const auto hard_or = [&](u64 initial) {
        return process.hard_limits.contains(resource) ? process.hard_limits.at(resource) : initial;
    };
    switch (resource) {
    case RLIMIT_STACK:
        return {process.space.stack_limit(), hard_or(unlimited)};
    case RLIMIT_NOFILE:
        return {process.files.limit(), hard_or(max_descriptors)};
    case RLIMIT_NPROC:
        return {TaskTable::max_tasks, TaskTable::max_tasks};
    case RLIMIT_CORE:
        return {0, 0};
    default:
        return {};
    }
}

void change_limit(Call& call, Process& process, int resource, Limit wanted) {
    const Limit old = limit_of(process, resource);
    require(wanted.soft <= wanted.hard, EINVAL);
    require(wanted.hard <= old.hard, EPERM);
    if (resource == RLIMIT_STACK) {
        process.space.set_stack_limit(wanted.soft);
    } else if (resource == RLIMIT_NOFILE) {
        process.files.set_limit(wanted.soft);
    } else if (wanted != old) {
        call.report_missing(fmt::format("a limit on resource {}", resource));
    }
    process.hard_limits[resource] = wanted.hard;
}

int resource_argument(const Call& call, unsigned index) {
    return call.conventions().resources.to_host(call.integer(index));
}

/// Returns RLIM_INFINITY for a field of `size` bytes.
u64 infinity(const Call& call, unsigned size) {
    return size == sizeof(u64) ? unlimited : call.conventions().no_limit & low_mask(8 * size);
}

Limit limit_argument(Call& call, unsigned index, unsigned size) {
    StructReader reader = call.reader(index);
    const auto next = [&] {
        const u64 value = reader.integer(size);
        return value >= infinity(call, size) ? unlimited : value;
    };
    return {next(), next()};
}

void store_limit(Call& call, u64 address, Limit limit, unsigned size) {
    const u64 largest = infinity(call, size);
    call.writer()
        .integer(size, std::min(limit.soft, largest))
        .integer(size, std::min(limit.hard, largest))
        .store(address);
}

Result uname(Call& call) {
    constexpr u64 field_size = 65;
    const std::initializer_list<std::string_view> fields = {
        "Linux", "pmusim", call.globals.settings.release, "#1 SMP", call.abi().machine_name(), "(none)"};
    StructWriter writer = call.writer();
    for (const std::string_view field : fields) {
        const u64 end = writer.size() + field_size;
        writer.text(field.substr(0, field_size - 1)).pad_to(end);
    }
    writer.store(call[0]);
    return 0;
}

Result sysinfo(Call& call) {
    constexpr unsigned load_averages = 3;
    constexpr unsigned shared_buffer_and_swap_sizes = 4;
    constexpr unsigned high_memory_sizes = 2;
    constexpr u64 trailer_size = 20;  // from mem_unit on, with two more words
    const FrameAllocator& frames = call.globals.frames;
    const unsigned word = call.word_size();
    StructWriter info = call.writer();
    info.word(call.cpu.clock() / nanoseconds_per_second);
    info.pad_to(info.size() + load_averages * word);
    info.word(frames.memory().size() / page_size).word(frames.free_bytes() / page_size);
    info.pad_to(info.size() + shared_buffer_and_swap_sizes * word);
    info.integer(sizeof(u16), call.globals.tasks.all().size()).align_to_word();
    info.pad_to(info.size() + high_memory_sizes * word).integer(sizeof(u32), page_size);
    info.pad_to(info.size() + trailer_size - sizeof(u32) - 2 * word).align_to_word().store(call[0]);
    return 0;
}

Result getrlimit(Call& call) {
    store_limit(call, call[1], limit_of(call.process(), resource_argument(call, 0)), call.word_size());
    return 0;
}

Result setrlimit(Call& call) {
    change_limit(call, call.process(), resource_argument(call, 0), limit_argument(call, 1, call.word_size()));
    return 0;
}

Result prlimit(Call& call) {
    Process& process = process_argument(call, 0);
    const Limit old = limit_of(process, resource_argument(call, 1));
    if (call[2] != 0) {
        change_limit(call, process, resource_argument(call, 1), limit_argument(call, 2, sizeof(u64)));
    }
    if (call[3] != 0) {
        store_limit(call, call[3], old, sizeof(u64));
    }
    return 0;
}

constexpr auto rows = std::to_array<SystemCall>({
    {"getrlimit", getrlimit},
    {"prlimit64", prlimit},
    {"setrlimit", setrlimit},
    {"sysinfo", sysinfo},
    {"ugetrlimit", getrlimit},
    {"uname", uname},
});

}  // namespace

CallRows process_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
