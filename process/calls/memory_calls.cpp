// This file has the calls that change and query an address space.

#include <algorithm>
#include <array>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"

namespace pmusim::process::calls {
namespace {

constexpr int all_protections = PROT_READ | PROT_WRITE | PROT_EXEC;
/// This is the default of Linux's vm.max_map_count.
constexpr u64 max_map_count = 65530;

struct Range {
    u64 start;
    u64 end;
};

bool fits_user_space(const Call& call, u64 start, u64 length) {
    const u64 user_end = call.abi().layout().user_end;
    return length <= user_end && start <= user_end - length;
}

/// Returns the range that the first two arguments give as an address and a length, rounded up to whole pages.
Range range_argument(const Call& call, int error_if_outside) {
    require(offset_in_page(call[0]) == 0, EINVAL);
    require(fits_user_space(call, call[0], call[1]), error_if_outside);
    return {call[0], align_up(call[0] + call[1], page_size)};
}

Range mapped_range_argument(const Call& call) {
    const Range range = range_argument(call, ENOMEM);
    require(call.process().space.is_mapped(range.start, range.end), ENOMEM);
    return range;
}

u64 length_argument(const Call& call, unsigned index) {
    require(call[index] != 0, EINVAL);
    require(fits_user_space(call, 0, call[index]), ENOMEM);
    return align_up(call[index], page_size);
}

u64 choose_free_address(const Call& call, u64 hint, u64 length) {
    const MemoryLayout layout = call.abi().layout();
    const AddressSpace& space = call.process().space;
    if (hint >= layout.lowest_address && fits_user_space(call, hint, length) &&
        space.is_free(hint, hint + length)) {
        return hint;
    }
    const std::optional<u64> place = space.find_free(length, layout.lowest_address, layout.mmap_base);
    require(place.has_value(), ENOMEM);
    return *place;
}

u64 check_fixed_address(const Call& call, u64 start, u64 length) {
    require(offset_in_page(start) == 0, EINVAL);
    require(fits_user_space(call, start, length), ENOMEM);
    require(start >= call.abi().layout().lowest_address, EPERM);
    return start;
}

void map_host_file(Call& call, const std::shared_ptr<HostFile>& file, bool shared, Region& region) {
    require(S_ISREG(file->status().st_mode), ENODEV);
    const int mode = file->flags() & O_ACCMODE;
    require(mode != O_WRONLY, EACCES);
    if (shared) {
        region.may_become_writable = mode == O_RDWR && (file->flags() & O_APPEND) == 0;
        require(region.may_become_writable || !region.allows(Access::write), EACCES);
        region.pages = call.globals.mapped_files.pages_of(file);
    } else {
        call.globals.mapped_files.write_back(*file);
    }
    region.source = std::make_shared<const PageSource>(PageSource{
        file->path(),
        [file](u64 offset, std::span<u8> bytes) { return std::max<ssize_t>(file->load(offset, bytes), 0); }});
}

/// Backs the region with the file in mmap's arguments. A mapping of /dev/zero stays anonymous.
void map_file(Call& call, bool shared, Region& region) {
    const std::shared_ptr<OpenFile> file = call.process().files.at(call.integer(4)).file;
    const auto host_file = std::dynamic_pointer_cast<HostFile>(file);
    if (host_file && host_file->path() == "/dev/zero") {
        return;
    }
    region.offset = call[5];
    if (host_file) {
        map_host_file(call, host_file, shared, region);
        return;
    }
    require(shared, S_ISFIFO(file->status().st_mode) ? ENODEV : EINVAL);
    region.pages = file->pages_to_map(region.offset, region.end - region.start, region.protection);
    require(region.pages != nullptr, ENODEV);
}

/// Extends the region that ends at `end` to `new_end`.
void extend(const Call& call, u64 end, u64 new_end) {
    AddressSpace& space = call.process().space;
    Region tail = *space.region_at(end - 1);
    tail.offset += end - tail.start;
    tail.start = end;
    tail.end = new_end;
    space.map(tail);
}

void populate(Call& call, const Region& region) {
    const Access access = region.allows(Access::write) ? Access::write : Access::read;
    for (u64 page = region.start; page < region.end; page += page_size) {
        if (call.process().space.handle_fault(page, access) != FaultOutcome::resolved) {
            break;
        }
        // Populating a page costs as much time as a fault, but does not count as one.
        call.cpu.run(Routine::page_fault);
    }
}

Result set_on_fork(const Call& call, Range range, Region::OnFork on_fork) {
    call.process().space.set_on_fork(range.start, range.end, on_fork);
    return 0;
}

Result brk(Call& call) {
    Process& process = call.process();
    if (call[0] < process.heap_start || call[0] > call.abi().layout().mmap_base) {
        return process.heap_end;
    }
    call.cpu.run(Routine::memory_map);
    const u64 old_end = align_up(process.heap_end, page_size);
    const u64 new_end = align_up(call[0], page_size);
    if (new_end < old_end) {
        process.space.unmap(new_end, old_end);
    } else if (new_end > old_end) {
        if (!process.space.is_free(old_end, new_end)) {
            return process.heap_end;
        }
        process.space.map({old_end, new_end, PROT_READ | PROT_WRITE});
    }
    process.heap_end = call[0];
    return process.heap_end;
}

Result mmap(Call& call) {
    const int flags = call.conventions().map_flags.to_host(call[3]);
    const int type = flags & MAP_TYPE;
    require(type == MAP_PRIVATE || type == MAP_SHARED || type == MAP_SHARED_VALIDATE, EINVAL);
    require(offset_in_page(call[5]) == 0, EINVAL);
    const u64 length = length_argument(call, 1);
    // No huge pages are reserved.
    require((flags & MAP_HUGETLB) == 0, ENOMEM);
    require(call.process().space.region_count() < max_map_count, ENOMEM);
    call.cpu.run(Routine::memory_map);

    Region region{.protection = call.integer(2) & all_protections,
                  .grows_down = (flags & MAP_GROWSDOWN) != 0};
    const bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
    region.start = fixed ? check_fixed_address(call, call[0], length)
                         : choose_free_address(call, page_of(call[0]), length);
    region.end = region.start + length;
    AddressSpace& space = call.process().space;
    require((flags & MAP_FIXED_NOREPLACE) == 0 || space.is_free(region.start, region.end), EEXIST);
    const bool shared = type != MAP_PRIVATE;
    if ((flags & MAP_ANONYMOUS) == 0) {
        map_file(call, shared, region);
    }
    if (shared && !region.pages) {
        region.pages = std::make_shared<SharedPages>(call.globals.frames);
    }
    require(!region.grows_down || (!region.source && !region.pages), EINVAL);

    space.map(region);
    call.report_code_mappings(region.start, region.end);
    if ((flags & (MAP_POPULATE | MAP_LOCKED)) != 0) {
        populate(call, region);
    }
    return region.start;
}

Result munmap(Call& call) {
    const Range range = range_argument(call, EINVAL);
    require(range.end != range.start, EINVAL);
    call.cpu.run(Routine::memory_map);
    call.process().space.unmap(range.start, range.end);
    return 0;
}

Result mprotect(Call& call) {
    require((call.integer(2) & ~(all_protections | PROT_GROWSDOWN)) == 0, EINVAL);
    call.cpu.run(Routine::memory_map);
    Range range = mapped_range_argument(call);
    AddressSpace& space = call.process().space;
    if ((call.integer(2) & PROT_GROWSDOWN) != 0) {
        const Region* stack = space.region_at(range.start);
        require(stack != nullptr && stack->grows_down, EINVAL);
        range.start = stack->start;
    }
    for (const Region& region : space.regions_in(range.start, range.end)) {
        require(region.may_become_writable || (call.integer(2) & PROT_WRITE) == 0, EACCES);
    }
    space.protect(range.start, range.end, call.integer(2) & all_protections);
    call.report_code_mappings(range.start, range.end);
    return 0;
}

Result mremap(Call& call) {
    const int flags = call.integer(3);
    if ((flags & MREMAP_DONTUNMAP) != 0) {
        call.report_missing("MREMAP_DONTUNMAP");
    }
    require(flags == 0 || (flags & ~MREMAP_FIXED) == MREMAP_MAYMOVE, EINVAL);
    const Range old = range_argument(call, EFAULT);
    require(old.end != old.start, EINVAL);
    const u64 length = length_argument(call, 2);
    const u64 kept = std::min(length, old.end - old.start);
    call.cpu.run(Routine::memory_map);
    AddressSpace& space = call.process().space;
    const Region* region = space.region_at(old.start);
    require(region != nullptr && old.start + kept <= region->end, EFAULT);

    u64 start = old.start;
    if ((flags & MREMAP_FIXED) != 0) {
        start = check_fixed_address(call, call[4], length);
        require(start >= old.end || start + length <= old.start, EINVAL);
    } else if (length > kept &&
               !(fits_user_space(call, start, length) && space.is_free(old.end, start + length))) {
        require((flags & MREMAP_MAYMOVE) != 0, ENOMEM);
        start = choose_free_address(call, 0, length);
    }
    if (old.start + kept < old.end) {
        space.unmap(old.start + kept, old.end);
    }
    if (start != old.start) {
        space.move(old.start, old.start + kept, start);
    }
    if (length > kept) {
        extend(call, start + kept, start + length);
    }
    call.report_code_mappings(start, start + length);
    return start;
}

Result madvise(Call& call) {
    const Range range = mapped_range_argument(call);
    switch (call.integer(2)) {
    case MADV_DONTNEED:
        call.cpu.run(Routine::memory_map);
        call.process().space.discard(range.start, range.end);
        return 0;
    case MADV_DONTFORK:
        return set_on_fork(call, range, Region::OnFork::nothing);
    case MADV_WIPEONFORK:
        for (const Region& region : call.process().space.regions_in(range.start, range.end)) {
            require(!region.source && !region.pages, EINVAL);
        }
        return set_on_fork(call, range, Region::OnFork::zeros);
    case MADV_DOFORK:
    case MADV_KEEPONFORK:
        return set_on_fork(call, range, Region::OnFork::copy);
    // This advice concerns read-ahead, reclaim and core dumps, none of which is modelled.
    case MADV_NORMAL:
    case MADV_RANDOM:
    case MADV_SEQUENTIAL:
    case MADV_WILLNEED:
    case MADV_FREE:
    case MADV_DONTDUMP:
    case MADV_DODUMP:
        return 0;
    // A kernel without transparent huge pages refuses this advice.
    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE:
        throw SystemCallError(EINVAL);
    default:
        call.report_missing(fmt::format("its advice {}", call.integer(2)));
    }
}

Result mlock(Call& call) {
    call.arguments[1] += offset_in_page(call[0]);
    call.arguments[0] = page_of(call[0]);
    const Range range = mapped_range_argument(call);
    for (const Region& region : call.process().space.regions_in(range.start, range.end)) {
        populate(call, region);
    }
    return 0;
}

/// Handles mlockall, munlock and munlockall, which have nothing to do because no page is ever swapped out.
Result ignore_memory_lock(Call&) {
    return 0;
}

Result mincore(Call& call) {
    const Range range = mapped_range_argument(call);
    StructWriter answers = call.writer();
    for (u64 page = range.start; page < range.end; page += page_size) {
        answers.integer(sizeof(u8), call.process().space.translate(page, Access::read) ? 1 : 0);
    }
    answers.store(call[2]);
    return 0;
}

Result msync(Call& call) {
    const Range range = mapped_range_argument(call);
    for (const Region& region : call.process().space.regions_in(range.start, range.end)) {
        if (region.pages) {
            call.globals.mapped_files.write_back(
                *region.pages, {region.offset, region.offset + (region.end - region.start)});
        }
    }
    return 0;
}

/// mmap2 takes its offset in pages, where mmap takes bytes.
Result mmap2(Call& call) {
    call.arguments[5] *= page_size;
    return mmap(call);
}

constexpr auto rows = std::to_array<SystemCall>({
    {"brk", brk},
    {"madvise", madvise},
    {"mincore", mincore},
    {"mlock", mlock},
    {"mlock2", mlock},
    {"mlockall", ignore_memory_lock},
    {"mmap", mmap},
    {"mmap2", mmap2},
    {"mprotect", mprotect},
    {"mremap", mremap},
    {"msync", msync},
    {"munlock", ignore_memory_lock},
    {"munlockall", ignore_memory_lock},
    {"munmap", munmap},
});

}  // namespace

CallRows memory_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
