// This file has the calls on System V shared memory.

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "process/calls/memory_calls.hpp"
#include "process/calls/system_v_calls.hpp"

namespace pmusim::process::calls {
namespace {

SharedSegment& alive(const std::shared_ptr<SharedSegment>& segment) {
    require(!segment->pages.expired(), EINVAL);
    return *segment;
}

void store_status(Call& call, const SharedSegment& segment) {
    StructWriter writer = describe_permissions(call, segment);
    writer.word(segment.size);
    const std::array times = {segment.attached_at, segment.detached_at, segment.changed_at};
    for (const u64 time : times) {
        if (has_times_apart(call)) {
            writer.word(time);
        } else {
            write_split_time(writer, time);
        }
    }
    writer.integer(sizeof(u32), segment.creator_pid).integer(sizeof(u32), segment.last_pid);
    writer.word(segment.attachments());
    const u64 end = writer.size() + 2 * call.word_size();
    for (const u64 time : times) {
        writer.integer(sizeof(u16), has_times_apart(call) ? time >> 32 : 0);
    }
    writer.pad_to(end).store(call[2]);
}

Result store_summary(Call& call, const IpcTable<SharedSegment>& table, int command) {
    system_v(call).forget_unused_segments();
    StructWriter writer = call.writer();
    if (command == IPC_INFO) {
        writer.word(SharedSegment::largest_size(call.word_size()))
            .word(1)
            .word(table.limit())
            .word(table.limit());
        writer.word(SharedSegment::largest_size(call.word_size()))
            .pad_to(writer.size() + 4 * call.word_size());
    } else {
        u64 pages = 0;
        u64 resident = 0;
        for (const auto& [index, segment] : table.all()) {
            pages += align_up(segment->size, page_size) / page_size;
            resident += segment->pages.lock()->resident_pages();
        }
        writer.integer(sizeof(i32), table.all().size()).word(pages).word(resident).word(0).word(0).word(0);
    }
    writer.store(call[2]);
    return table.highest_index();
}

u64 address_to_attach(const Call& call, u64 length) {
    const u64 alignment = call.conventions().segment_alignment;
    const bool replaces = (call.integer(2) & SHM_REMAP) != 0;
    if (call[1] == 0) {
        require(!replaces, EINVAL);
        return align_up(choose_free_address(call, 0, length + alignment - page_size), alignment);
    }
    require(call[1] % alignment == 0 || (call.integer(2) & SHM_RND) != 0, EINVAL);
    const u64 start = call[1] - call[1] % alignment;
    require(
        replaces ? start != 0 : start + length > start && call.process().space.is_free(start, start + length),
        EINVAL);
    return check_fixed_address(call, start, length);
}

}  // namespace

Result shmget(Call& call) {
    IpcTable<SharedSegment>& table = system_v(call).segments;
    const u64 size = call[1];
    const auto create = [&] {
        require(size != 0 && size <= SharedSegment::largest_size(call.word_size()), EINVAL);
        // No huge pages are reserved, and Linux's heuristic refuses only what could never fit.
        require((call.integer(2) & SHM_HUGETLB) == 0, ENOMEM);
        require((call.integer(2) & SHM_NORESERVE) != 0 || size <= call.globals.frames.memory().size(),
                ENOMEM);
        if (table.all().size() == table.limit()) {
            system_v(call).forget_unused_segments();
        }
        auto segment = std::make_shared<SharedSegment>();
        segment->size = size;
        segment->name = std::make_shared<const PageSource>(
            PageSource{fmt::format("/SYSV{:08x} (deleted)", static_cast<u32>(call[0]))});
        segment->pages = segment->kept_pages = std::make_shared<SegmentPages>(call.globals.frames, size);
        segment->creator_pid = call.task.id.pid;
        return segment;
    };
    return find_or_create<SharedSegment>(call, table, call.integer(2), create,
                                         [&](const SharedSegment& segment) { return size <= segment.size; });
}

Result shmat(Call& call) {
    call.cpu.run(Routine::memory_map);
    const u64 now = begin_system_v_call(call);
    SharedSegment& segment = alive(system_v(call).segments.with_id(call.integer(0)));
    const bool writes = (call.integer(2) & SHM_RDONLY) == 0;
    const bool executes = (call.integer(2) & SHM_EXEC) != 0;
    check_rights(segment, S_IRUSR | (writes ? S_IWUSR : 0) | (executes ? S_IXUSR : 0));
    const u64 length = align_up(segment.size, page_size);
    const u64 start = address_to_attach(call, length);
    const std::shared_ptr<SegmentPages> pages = segment.pages.lock();
    pages->id = segment.id;
    segment.attached_at = now;
    segment.last_pid = call.task.id.pid;
    map_region(call, {.start = start,
                      .end = start + length,
                      .protection = PROT_READ | (writes ? PROT_WRITE : 0) | (executes ? PROT_EXEC : 0),
                      .source = segment.name,
                      .pages = pages,
                      .may_become_writable = writes});
    return start;
}

Result shmdt(Call& call) {
    call.cpu.run(Routine::memory_map);
    const u64 now = begin_system_v_call(call);
    AddressSpace& space = call.process().space;
    const Region* first = space.region_at(call[0]);
    const auto* pages = first != nullptr ? dynamic_cast<const SegmentPages*>(first->pages.get()) : nullptr;
    require(pages != nullptr && first->start == call[0] && first->offset == 0, EINVAL);
    const std::shared_ptr<SharedSegment> segment = system_v(call).segments.with_id(pages->id);
    // The program may have split the attachment, or replaced parts of it.
    for (const Region& region : space.regions_in(call[0], call[0] + align_up(segment->size, page_size))) {
        if (region.pages.get() == pages && region.start - region.offset == call[0]) {
            space.unmap(region.start, region.end);
        }
    }
    segment->detached_at = now;
    segment->last_pid = call.task.id.pid;
    system_v(call).forget_if_unused(*segment);
    return 0;
}

Result shmctl(Call& call) {
    const u64 now = begin_system_v_call(call);
    IpcTable<SharedSegment>& table = system_v(call).segments;
    const int command = control_command(call, 1);
    if (command == IPC_INFO || command == SHM_INFO) {
        return store_summary(call, table, command);
    }
    const bool is_by_index = command == SHM_STAT || command == SHM_STAT_ANY;
    const std::shared_ptr<SharedSegment> segment =
        is_by_index ? table.at_index(call.integer(0)) : table.with_id(call.integer(0));
    alive(segment);
    switch (command) {
    case IPC_STAT:
    case SHM_STAT:
    case SHM_STAT_ANY:
        check_rights(*segment, command == SHM_STAT_ANY ? 0 : S_IRUSR);
        store_status(call, *segment);
        return is_by_index ? segment->id : 0;
    case IPC_SET:
        set_permissions(call, *segment, call[2], now);
        return 0;
    case IPC_RMID:
        segment->mode |= SHM_DEST;
        segment->kept_pages.reset();
        table.make_private(*segment);
        system_v(call).forget_if_unused(*segment);
        return 0;
    case SHM_LOCK:
    case SHM_UNLOCK:
        // No page is ever swapped out, so only the flag changes.
        segment->mode = (segment->mode & ~SHM_LOCKED) | (command == SHM_LOCK ? SHM_LOCKED : 0);
        return 0;
    default:
        throw SystemCallError(EINVAL);
    }
}

}  // namespace pmusim::process::calls
