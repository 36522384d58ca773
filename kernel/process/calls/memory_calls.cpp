#include <algorithm>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include "kernel/process/calls/calls.hpp"
#include "kernel/process/calls/descriptors.hpp"

namespace pmusim::process::calls {
namespace {

constexpr int all_rights = PROT_READ | PROT_WRITE | PROT_EXEC;
constexpr std::string_view shared_writing = "writable shared mappings of files";

struct Range {
    u64 start;
    u64 end;
};

bool fits_user_space(const Call& call, u64 start, u64 length) {
    const u64 user_end = call.abi().layout().user_end;
    return length <= user_end && start <= user_end - length;
}

/// The address and the length in the first two arguments, in whole pages.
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

u64 free_place(const Call& call, u64 hint, u64 length) {
    const MemoryLayout layout = call.abi().layout();
    const AddressSpace& space = call.process().space;
    if (hint >= layout.lowest_address && fits_user_space(call, hint, length) &&
        space.is_free(hint, hint + length)) {
        return hint;
    }
    const std::optional<u64> place = space.find_free(length, layout.lowest_address, layout.mapping_ceiling);
    require(place.has_value(), ENOMEM);
    return *place;
}

u64 fixed_place(const Call& call, u64 start, u64 length) {
    require(offset_in_page(start) == 0, EINVAL);
    require(fits_user_space(call, start, length), ENOMEM);
    require(start >= call.abi().layout().lowest_address, EPERM);
    return start;
}

/// Null for /dev/zero, which is anonymous memory.
std::shared_ptr<const PageSource> source_argument(Call& call, const Region& region) {
    const auto file = std::dynamic_pointer_cast<HostFile>(call.process().files.at(call.integer(4)).file);
    require(file != nullptr, ENODEV);
    if (file->path() == "/dev/zero") {
        return nullptr;
    }
    require(S_ISREG(file->status().st_mode), ENODEV);
    const int mode = file->flags() & O_ACCMODE;
    require(mode != O_WRONLY, EACCES);
    if (region.shared && region.allows(Access::write)) {
        require(mode == O_RDWR, EACCES);
        call.report_missing(shared_writing);
    }
    return std::make_shared<const PageSource>(PageSource{
        file->path(), [file](u64 offset, std::span<u8> bytes) {
            return std::max<ssize_t>(::pread(file->descriptor(), bytes.data(), bytes.size(), offset), 0);
        }});
}

/// Continues the region that ends at `end`.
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
        // The work of a fault, though none is counted.
        call.cpu.run(Routine::page_fault);
    }
}

}  // namespace

Result brk(Call& call) {
    Process& process = call.process();
    if (call[0] < process.heap_start || call[0] > call.abi().layout().mapping_ceiling) {
        return process.heap_end;
    }
    const u64 old_end = align_up(process.heap_end, page_size);
    const u64 new_end = align_up(call[0], page_size);
    call.cpu.run(Routine::memory_map);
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
    call.cpu.run(Routine::memory_map);

    Region region{.protection = call.integer(2) & all_rights, .shared = type != MAP_PRIVATE};
    if ((flags & MAP_ANONYMOUS) == 0) {
        region.source = source_argument(call, region);
        region.offset = call[5];
    }
    region.grows_down = (flags & MAP_GROWSDOWN) != 0;
    require(!region.grows_down || !region.source, EINVAL);
    const bool fixed = (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) != 0;
    region.start = fixed ? fixed_place(call, call[0], length) : free_place(call, page_of(call[0]), length);
    region.end = region.start + length;
    AddressSpace& space = call.process().space;
    require((flags & MAP_FIXED_NOREPLACE) == 0 || space.is_free(region.start, region.end), EEXIST);

    space.map(region);
    call.announce_code(region.start, region.end);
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
    require((call.integer(2) & ~(all_rights | PROT_GROWSDOWN)) == 0, EINVAL);
    Range range = mapped_range_argument(call);
    AddressSpace& space = call.process().space;
    if ((call.integer(2) & PROT_GROWSDOWN) != 0) {
        const Region* stack = space.region_at(range.start);
        require(stack != nullptr && stack->grows_down, EINVAL);
        range.start = stack->start;
    }
    for (const Region& region : space.regions_in(range.start, range.end)) {
        if (region.shared && region.source && (call.integer(2) & PROT_WRITE) != 0) {
            call.report_missing(shared_writing);
        }
    }
    call.cpu.run(Routine::memory_map);
    space.protect(range.start, range.end, call.integer(2) & all_rights);
    call.announce_code(range.start, range.end);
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
    AddressSpace& space = call.process().space;
    const Region* region = space.region_at(old.start);
    require(region != nullptr && old.start + kept <= region->end, EFAULT);
    call.cpu.run(Routine::memory_map);

    u64 start = old.start;
    if ((flags & MREMAP_FIXED) != 0) {
        start = fixed_place(call, call[4], length);
        require(start >= old.end || start + length <= old.start, EINVAL);
    } else if (length > kept &&
               !(fits_user_space(call, start, length) && space.is_free(old.end, start + length))) {
        require((flags & MREMAP_MAYMOVE) != 0, ENOMEM);
        start = free_place(call, 0, length);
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
    call.announce_code(start, start + length);
    return start;
}

Result madvise(Call& call) {
    const Range range = mapped_range_argument(call);
    switch (call.integer(2)) {
    case MADV_DONTNEED:
        call.cpu.run(Routine::memory_map);
        call.process().space.discard(range.start, range.end);
        return 0;
    // These only advise on read-ahead, reclaim and core dumps, and there are none.
    case MADV_NORMAL:
    case MADV_RANDOM:
    case MADV_SEQUENTIAL:
    case MADV_WILLNEED:
    case MADV_FREE:
    case MADV_DONTDUMP:
    case MADV_DODUMP:
        return 0;
    // As a kernel without transparent huge pages answers.
    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE:
        throw SystemCallError(EINVAL);
    default:
        call.report_missing(fmt::format("its advice {}", call.integer(2)));
    }
}

Result msync(Call& call) {
    // No mapping writes to a file.
    mapped_range_argument(call);
    return 0;
}

}  // namespace pmusim::process::calls
