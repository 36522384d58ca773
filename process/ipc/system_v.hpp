#pragma once

#include <list>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "process/ipc/ipc_table.hpp"
#include "process/ipc/semaphore_set.hpp"
#include "process/memory/address_space.hpp"

namespace pmusim::process {

/// Has a segment's pages, beyond which an access is a bus error.
class SegmentPages final : public SharedPages {
public:
    SegmentPages(FrameAllocator& allocator, u64 size) : SharedPages(allocator), size_(size) {}

    u64 resident_pages() const { return frames().size(); }

    /// This is the id of the segment.
    int id = 0;

private:
    bool fill(u64 offset, std::span<u8> /*page*/) const override { return offset < size_; }

    u64 size_;
};

/// Models Linux's `struct shmid_kernel`. Its pages are in the board's RAM.
struct SharedSegment : IpcObject {
    /// This is the default of both kernel.shmmax and kernel.shmall.
    static u64 largest_size(unsigned word_size) { return low_mask(8 * word_size) - bit(24); }

    /// Every region that maps the segment has this as its source, so its users are the attachments.
    u64 attachments() const { return name.use_count() - 1; }

    u64 size = 0;
    std::shared_ptr<const PageSource> name;
    std::weak_ptr<SegmentPages> pages;
    /// IPC_RMID drops this reference, so that the pages are freed with the last attachment.
    std::shared_ptr<SegmentPages> kept_pages;
    u32 creator_pid = 0;
    u32 last_pid = 0;
    u64 attached_at = 0;
    u64 detached_at = 0;
};

/// Models Linux's `struct msg_queue`.
struct MessageQueue : IpcObject {
    // These are the defaults of kernel.msgmax and kernel.msgmnb.
    static constexpr u64 longest_message = 8192;
    static constexpr u64 default_capacity = 16384;

    struct Message {
        i64 type = 0;
        std::vector<u8> text;
    };

    std::list<Message> messages;
    u64 bytes = 0;
    /// The capacity bounds both the bytes and the number of the messages.
    u64 capacity = default_capacity;
    u32 last_sender = 0;
    u32 last_receiver = 0;
    u64 sent_at = 0;
    u64 received_at = 0;
    WaitQueue senders;
    /// The key is the type that a receiver waits for, or 0 if it takes several types.
    std::map<i64, WaitQueue> receivers;
};

/// Holds the System V objects of a run, like an IPC namespace of Linux. None of them exists on the host.
struct SystemV {
    /// Lists the sets on which a process has used SEM_UNDO.
    struct Undo {
        std::set<std::weak_ptr<SemaphoreSet>, std::owner_less<>> sets;
        Waker on_exit;
    };

    // The limits are the defaults of kernel.shmmni, of the last number in kernel.sem, and of kernel.msgmni.
    static constexpr u64 most_segments = 4096;
    static constexpr u64 most_semaphore_sets = 32000;
    static constexpr u64 most_queues = 32000;

    /// Removes a segment that has lost its last attachment since IPC_RMID.
    void forget_if_unused(SharedSegment& segment) {
        if (segment.pages.expired()) {
            segments.remove(segment);
        }
    }

    /// Does that for all segments. An attachment also ends by munmap, exec or exit, none of which looks here.
    void forget_unused_segments() {
        for (auto next = segments.all().begin(); next != segments.all().end();) {
            const std::shared_ptr<SharedSegment> segment = (next++)->second;
            forget_if_unused(*segment);
        }
    }

    IpcTable<SharedSegment> segments{most_segments};
    IpcTable<SemaphoreSet> semaphore_sets{most_semaphore_sets};
    IpcTable<MessageQueue> queues{most_queues};
    /// The key is the process's id.
    std::map<u32, Undo> undos;
};

}  // namespace pmusim::process
