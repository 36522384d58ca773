// This file has the calls that advise on, lock, query and write back the pages of existing mappings.

#include <algorithm>
#include <array>
#include <vector>

#include <sys/mman.h>

#include "process/calls/call_rows.hpp"
#include "process/calls/memory_calls.hpp"
#include "process/tasks/limit_checks.hpp"

namespace pmusim::process::calls {
namespace {

using Lock = Region::Lock;

std::vector<Region> regions_of(const Call& call, Extent range) {
    return call.process().space.regions_in(range.start, range.end);
}

void check_mapped(const Call& call, Extent range) {
    require(call.process().space.is_mapped(range.start, range.end), ENOMEM);
}

// Each of these functions follows a piece of advice on one region.

void discard_even_if_locked(Call& call, const Region& region) {
    call.process().space.discard(region.start, region.end);
}

void check_unlocked(Call& /*call*/, const Region& region) {
    require(region.lock == Lock::none, EINVAL);
}

void discard(Call& call, const Region& region) {
    check_unlocked(call, region);
    discard_even_if_locked(call, region);
}

void check_freeable(Call& call, const Region& region) {
    check_unlocked(call, region);
    require(!region.source && !region.pages, EINVAL);
}

void remove(Call& call, const Region& region) {
    check_unlocked(call, region);
    require(region.source || region.pages, EINVAL);
    require(region.pages && region.allows(Access::write), EACCES);
    region.pages->clear(region.offset, region.offset + region.size());
}

template <Region::OnFork Outcome>
void set_on_fork(Call& call, const Region& region) {
    require(Outcome != Region::OnFork::zeros || (!region.source && !region.pages), EINVAL);
    call.process().space.set_on_fork(region.start, region.end, Outcome);
}

template <Access Kind>
void populate_for(Call& call, const Region& region) {
    require(region.allows(Kind), EINVAL);
    require(populate(call, region, Kind), EFAULT);
}

void ignore(Call& /*call*/, const Region& /*region*/) {}

struct Advice {
    int number;
    void (*follow)(Call&, const Region&);
};

/// Read-ahead, reclaim and core dumps are not modelled, so advice on them is at most checked. Advice that
/// has no row is refused, as by a kernel without transparent huge pages or KSM.
constexpr auto advice_rows = std::to_array<Advice>({
    {MADV_NORMAL, ignore},
    {MADV_RANDOM, ignore},
    {MADV_SEQUENTIAL, ignore},
    {MADV_WILLNEED, ignore},
    {MADV_DONTNEED, discard},
    {MADV_FREE, check_freeable},
    {MADV_REMOVE, remove},
    {MADV_DONTFORK, set_on_fork<Region::OnFork::nothing>},
    {MADV_DOFORK, set_on_fork<Region::OnFork::copy>},
    {MADV_DONTDUMP, ignore},
    {MADV_DODUMP, ignore},
    {MADV_WIPEONFORK, set_on_fork<Region::OnFork::zeros>},
    {MADV_KEEPONFORK, set_on_fork<Region::OnFork::copy>},
    {MADV_COLD, check_unlocked},
    {MADV_PAGEOUT, check_unlocked},
    {MADV_POPULATE_READ, populate_for<Access::read>},
    {MADV_POPULATE_WRITE, populate_for<Access::write>},
    {MADV_DONTNEED_LOCKED, discard_even_if_locked},
});

Result madvise(Call& call) {
    const auto* advice = std::ranges::find(advice_rows, call.integer(2), &Advice::number);
    require(advice != advice_rows.end(), EINVAL);
    const Extent range = range_argument(call, call[0] + call[1] < call[0] ? EINVAL : ENOMEM);
    if (advice->number == MADV_DONTNEED || advice->number == MADV_DONTNEED_LOCKED) {
        call.cpu.run(Routine::memory_map);
    }
    for (const Region& region : regions_of(call, range)) {
        advice->follow(call, region);
    }
    // Linux follows the advice in the mapped parts of a range, even if it then reports a hole.
    check_mapped(call, range);
    return 0;
}

/// Returns the pages that the first two arguments touch.
Extent unaligned_range_argument(Call& call) {
    call.arguments[1] += offset_in_page(call[0]);
    call.arguments[0] = page_of(call[0]);
    return range_argument(call, ENOMEM);
}

/// Locks a range, and returns whether all of it that had to be populated could be.
bool lock_range(Call& call, Extent range, Lock lock) {
    require(call.process().limits[RLIMIT_MEMLOCK].soft != 0 || is_privileged(), EPERM);
    const std::vector<Region> regions = regions_of(call, range);
    u64 added = 0;
    for (const Region& region : regions) {
        added += region.lock == Lock::none ? region.size() : 0;
    }
    require(may_lock(call.process(), added), ENOMEM);
    call.process().space.set_lock(range.start, range.end, lock);
    bool is_complete = true;
    for (const Region& region : regions) {
        is_complete &= lock != Lock::populated || populate(call, region);
    }
    return is_complete;
}

Result mlock2(Call& call) {
    require((call.integer(2) & ~MLOCK_ONFAULT) == 0, EINVAL);
    const Extent range = unaligned_range_argument(call);
    check_mapped(call, range);
    require(lock_range(call, range, call.integer(2) != 0 ? Lock::on_fault : Lock::populated), ENOMEM);
    return 0;
}

Result mlock(Call& call) {
    call.arguments[2] = 0;
    return mlock2(call);
}

Result munlock(Call& call) {
    const Extent range = unaligned_range_argument(call);
    check_mapped(call, range);
    call.process().space.set_lock(range.start, range.end, Lock::none);
    return 0;
}

Result mlockall(Call& call) {
    const int flags = call.integer(0);
    require(
        (flags & (MCL_CURRENT | MCL_FUTURE)) != 0 && (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) == 0,
        EINVAL);
    const Lock lock = (flags & MCL_ONFAULT) != 0 ? Lock::on_fault : Lock::populated;
    lock_range(call, {0, (flags & MCL_CURRENT) != 0 ? call.abi().layout().user_end : 0}, lock);
    call.process().space.set_future_lock((flags & MCL_FUTURE) != 0 ? lock : Lock::none);
    return 0;
}

Result munlockall(Call& call) {
    call.process().space.set_lock(0, call.abi().layout().user_end, Lock::none);
    call.process().space.set_future_lock(Lock::none);
    return 0;
}

/// Reading a file takes no time on a disk, so all of a file counts as being in the page cache.
bool is_in_core(const AddressSpace& space, u64 page) {
    const Region& region = *space.region_at(page);
    const u64 offset = region.offset + (page - region.start);
    u8 byte = 0;
    return space.resident_bytes(page, page + page_size) != 0 ||
           (region.pages && region.pages->has_frame(offset)) ||
           (region.source && region.source->read_at && region.source->read_at(offset, {&byte, 1}) != 0);
}

Result mincore(Call& call) {
    const Extent range = range_argument(call, ENOMEM);
    check_mapped(call, range);
    // Each page of answers is stored at once, so that a huge range takes no memory of the host's.
    for (u64 start = range.start; start < range.end; start += page_size * page_size) {
        StructWriter answers = call.writer();
        for (u64 page = start; page < range.end && answers.size() < page_size; page += page_size) {
            answers.integer(sizeof(u8), is_in_core(call.process().space, page) ? 1 : 0);
        }
        answers.store(call[2] + (start - range.start) / page_size);
    }
    return 0;
}

Result msync(Call& call) {
    const int flags = call.integer(2);
    require((flags & ~MS_INVALIDATE) == 0 || (flags & ~MS_INVALIDATE) == MS_SYNC ||
                (flags & ~MS_INVALIDATE) == MS_ASYNC,
            EINVAL);
    const Extent range = range_argument(call, ENOMEM);
    for (const Region& region : regions_of(call, range)) {
        require((flags & MS_INVALIDATE) == 0 || region.lock == Lock::none, EBUSY);
        if (region.pages) {
            call.globals.mapped_files.write_back(*region.pages,
                                                 {region.offset, region.offset + region.size()});
        }
    }
    check_mapped(call, range);
    return 0;
}

constexpr auto rows = std::to_array<SystemCall>({
    {"madvise", madvise},
    {"mincore", mincore},
    {"mlock", mlock},
    {"mlock2", mlock2},
    {"mlockall", mlockall},
    {"msync", msync},
    {"munlock", munlock},
    {"munlockall", munlockall},
});

}  // namespace

CallRows page_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
