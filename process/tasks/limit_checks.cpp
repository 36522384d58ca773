#include "process/tasks/limit_checks.hpp"

#include <algorithm>

#include <fcntl.h>

#include "process/common/system_call_error.hpp"
#include "process/tasks/signal_delivery.hpp"

namespace pmusim::process {
namespace {

[[noreturn]] void refuse_file_size(const Context& context) {
    send_signal(context.globals, context.task, sent_by(context.task, SIGXFSZ, SI_USER));
    throw SystemCallError(EFBIG);
}

}  // namespace

bool may_add_data(const Process& process, u64 bytes) {
    const ResourceLimit limit = process.limits[RLIMIT_DATA];
    // Linux takes the hard limit if the soft one is 0, which Valgrind sets to switch off brk alone.
    return process.space.sizes().data + bytes <= (limit.soft != 0 ? limit.soft : limit.hard);
}

bool may_expand(const Process& process, const Region& kind, u64 bytes) {
    return process.space.sizes().mapped + bytes <= process.limits[RLIMIT_AS].soft &&
           (!kind.is_data() || may_add_data(process, bytes));
}

bool may_lock(const Process& process, u64 bytes) {
    return process.space.sizes().locked + bytes <= process.limits[RLIMIT_MEMLOCK].soft || is_privileged();
}

u64 room_for_arguments(const Process& process) {
    constexpr u64 least = 32 * page_size;
    constexpr u64 most = 3 * AddressSpace::default_stack_limit / 4;
    return std::clamp(process.limits[RLIMIT_STACK].soft / 4, least, most);
}

bool may_queue_signal(GlobalState& globals, const Process& target) {
    // The limit is the target's, but it applies to the signals of all the user's processes.
    u64 queued = 0;
    for (const auto& [pid, process] : globals.tasks.processes()) {
        // A POSIX timer reserves room for its signal, and a timer of setitimer does not.
        const auto first_posix_timer = process.timers.lower_bound(0);
        queued += process.pending.count() + process.timers.size() -
                  std::distance(process.timers.begin(), first_posix_timer);
        for (const Task* task : process.tasks) {
            queued += task->pending.count();
        }
    }
    return queued < target.limits[RLIMIT_SIGPENDING].soft;
}

void check_cpu_limit(const Context& context) {
    Process& process = context.process();
    ResourceLimit& limit = process.limits[RLIMIT_CPU];
    if (limit.soft == unlimited) {
        return;
    }
    const Usage usage = usage_of(process, context.cpu.clock());
    const u64 seconds = (usage.user + usage.kernel) / nanoseconds_per_second;
    if (seconds >= limit.hard) {
        send_signal(context.globals, process, {.number = SIGKILL});
    } else if (seconds >= limit.soft) {
        // Linux raises the limit, so that the signal comes again after each further second.
        ++limit.soft;
        send_signal(context.globals, process, {.number = SIGXCPU});
    }
}

void check_file_growth(const Context& context, const struct stat& file, u64 size) {
    if (S_ISREG(file.st_mode) && static_cast<i64>(size) > file.st_size &&
        size > context.process().limits[RLIMIT_FSIZE].soft) {
        refuse_file_size(context);
    }
}

std::span<const u8> writable_part(const Context& context, OpenFile& file, std::span<const u8> bytes,
                                  std::optional<u64> offset, u64 written) {
    const u64 limit = context.process().limits[RLIMIT_FSIZE].soft;
    auto* host = limit != unlimited && !bytes.empty() ? dynamic_cast<HostFile*>(&file) : nullptr;
    if (host == nullptr || !S_ISREG(file.status().st_mode) || (file.flags() & O_ACCMODE) == O_RDONLY) {
        return bytes;
    }
    if ((file.flags() & O_APPEND) != 0) {
        offset = file.status().st_size;
    }
    const u64 start = offset ? *offset : host->seek(0, SEEK_CUR);
    if (start >= limit && written == 0) {
        refuse_file_size(context);
    }
    return bytes.first(std::min<u64>(bytes.size(), limit - std::min(start, limit)));
}

}  // namespace pmusim::process
