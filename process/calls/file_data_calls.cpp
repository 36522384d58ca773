// This file has the calls that allocate and sync file data, with memfd_create and close_range.

#include <algorithm>
#include <array>
#include <climits>
#include <limits>
#include <vector>

#include <fcntl.h>
#include <linux/close_range.h>
#include <sys/mman.h>

#include "process/calls/arguments.hpp"
#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/calls/paths.hpp"
#include "process/files/file_dates.hpp"
#include "process/tasks/limit_checks.hpp"

namespace pmusim::process::calls {
namespace {

Result fallocate(Call& call) {
    HostFile& file = file_to_change(call, 0, ESPIPE);
    const u64 offset = wide_argument(call, 2);
    const u64 length = wide_argument(call, call.word_size() == sizeof(u64) ? 3 : 4);
    require(static_cast<i64>(offset) >= 0 && static_cast<i64>(length) > 0, EINVAL);
    require((file.flags() & O_ACCMODE) != O_RDONLY, EBADF);
    require(offset + length <= std::numeric_limits<i64>::max(), EFBIG);
    if ((call.integer(1) & (FALLOC_FL_KEEP_SIZE | FALLOC_FL_COLLAPSE_RANGE)) == 0) {
        check_file_growth(call, file.status(), offset + length);
    }
    if ((call.integer(1) & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_COLLAPSE_RANGE)) == 0) {
        file.prepare_write(length);
    }
    call.globals.mapped_files.write_back(file);
    file.allocate(call.integer(1), {offset, offset + length});
    const Extent changed = extent_changed_by_fallocate(call.integer(1), {offset, offset + length});
    call.globals.mapped_files.reload(file, changed.start, changed.end);
    return 0;
}

// The model has no disk latency, so the calls that steer the page cache only check their arguments.

/// Holds the arguments of a call that takes a descriptor, a range and an int.
struct RangeRequest {
    i64 offset;
    i64 length;
    int detail;
};

RangeRequest range_then_detail(Call& call) {
    if (call.word_size() == sizeof(u64)) {
        return {call.signed_word(1), call.signed_word(2), call.integer(3)};
    }
    // Only MIPS o32 has this order with 32-bit words, and its seventh argument is on the stack.
    const u64 seventh = call.abi().stack_pointer(call.registers()) + call.arguments.size() * sizeof(u32);
    return {static_cast<i64>(wide_argument(call, 2)), static_cast<i64>(wide_argument(call, 4)),
            static_cast<int>(StructReader(call.memory, seventh).word())};
}

RangeRequest detail_then_range(const Call& call) {
    return {static_cast<i64>(wide_argument(call, 2)), static_cast<i64>(wide_argument(call, 4)),
            call.integer(1)};
}

mode_t mode_of_argument(Call& call) {
    const OpenFile& file = file_argument(call, 0);
    require((file.flags() & O_PATH) == 0, EBADF);
    return file.status().st_mode;
}

Result check_advice(Call& call, RangeRequest request) {
    require(!S_ISFIFO(mode_of_argument(call)), ESPIPE);
    require(request.length >= 0 && request.detail >= 0 && request.detail <= POSIX_FADV_NOREUSE, EINVAL);
    return 0;
}

Result check_sync_range(Call& call, RangeRequest request) {
    constexpr int known = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    const mode_t mode = mode_of_argument(call);
    require((request.detail & ~known) == 0 && request.offset >= 0 && request.length >= 0 &&
                request.length <= std::numeric_limits<i64>::max() - request.offset,
            EINVAL);
    require(S_ISREG(mode) || S_ISDIR(mode) || S_ISBLK(mode), ESPIPE);
    return 0;
}

Result fadvise64(Call& call) {
    return check_advice(call, range_then_detail(call));
}

Result arm_fadvise64_64(Call& call) {
    return check_advice(call, detail_then_range(call));
}

Result sync_file_range(Call& call) {
    return check_sync_range(call, range_then_detail(call));
}

Result arm_sync_file_range(Call& call) {
    return check_sync_range(call, detail_then_range(call));
}

Result readahead(Call& call) {
    const mode_t mode = mode_of_argument(call);
    require((file_argument(call, 0).flags() & O_ACCMODE) != O_WRONLY, EBADF);
    require(S_ISREG(mode) || S_ISBLK(mode), EINVAL);
    return 0;
}

Result sync(Call& call) {
    call.globals.mapped_files.write_all_back();
    return 0;
}

Result syncfs(Call& call) {
    mode_of_argument(call);
    return sync(call);
}

Result memfd_create(Call& call) {
    const std::string name = call.memory.read_string(call[0], NAME_MAX, EINVAL);
    const unsigned flags = call.integer(1);
    // No huge pages are reserved.
    require((flags & ~(MFD_CLOEXEC | MFD_ALLOW_SEALING)) == 0, EINVAL);
    HostDescriptor file(host_result(::memfd_create(name.c_str(), flags | MFD_CLOEXEC)));
    FileDates::of_this_process().note_created(file.number());
    return call.process().files.add(
        {std::make_shared<MemoryFile>(std::move(file), "/memfd:" + name + " (deleted)"),
         (flags & MFD_CLOEXEC) != 0});
}

Result close_range(Call& call) {
    const auto first = static_cast<u32>(call[0]);
    const auto last = static_cast<u32>(call[1]);
    require(first <= last && (call[2] & ~u64{CLOSE_RANGE_CLOEXEC | CLOSE_RANGE_UNSHARE}) == 0, EINVAL);
    FileTable& files = call.process().files;
    if ((call[2] & CLOSE_RANGE_UNSHARE) != 0) {
        files.unshare();
    }
    std::vector<int> numbers;
    for (auto next = files.entries().lower_bound(static_cast<int>(std::min<u32>(first, INT_MAX)));
         next != files.entries().end() && static_cast<u32>(next->first) <= last; ++next) {
        numbers.push_back(next->first);
    }
    for (const int number : numbers) {
        if ((call[2] & CLOSE_RANGE_CLOEXEC) != 0) {
            files.at(number).close_on_exec = true;
        } else {
            files.close(number);
        }
    }
    return 0;
}

constexpr auto rows = std::to_array<SystemCall>({
    {"arm_fadvise64_64", arm_fadvise64_64},
    {"arm_sync_file_range", arm_sync_file_range},
    {"close_range", close_range},
    {"fadvise64", fadvise64},
    {"fallocate", fallocate},
    {"memfd_create", memfd_create},
    {"readahead", readahead},
    {"sync", sync},
    {"sync_file_range", sync_file_range},
    {"syncfs", syncfs},
});

}  // namespace

CallRows file_data_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
