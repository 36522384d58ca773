#include "process/procfs/ipc_files.hpp"

#include <array>
#include <string_view>

#include <fmt/format.h>
#include <unistd.h>

#include "process/ipc/system_v.hpp"
#include "process/sockets/socket.hpp"

namespace pmusim::process {
namespace {

std::string owners(const IpcObject& object) {
    return fmt::format("{:5} {:5} {:5} {:5}", object.uid, object.gid, geteuid(), getegid());
}

std::string details(const SharedSegment& segment) {
    const std::shared_ptr<SegmentPages> pages = segment.pages.lock();
    return fmt::format("{:10} {:5} {:5} {:6} {} {:10} {:10} {:10} {:10} {:10}", segment.size,
                       segment.creator_pid, segment.last_pid, segment.attachments(), owners(segment),
                       segment.attached_at, segment.detached_at, segment.changed_at,
                       pages->resident_pages() * page_size, 0);
}

std::string details(const SemaphoreSet& set) {
    return fmt::format("{:10} {} {:10} {:10}", set.semaphores().size(), owners(set), set.operated_at,
                       set.changed_at);
}

std::string details(const MessageQueue& queue) {
    return fmt::format("{:11} {:10} {:5} {:5} {} {:10} {:10} {:10}", queue.bytes, queue.messages.size(),
                       queue.last_sender, queue.last_receiver, owners(queue), queue.sent_at,
                       queue.received_at, queue.changed_at);
}

template <typename Object>
ProcNode listing(const GlobalState& globals, IpcTable<Object> SystemV::* table, std::string_view id_heading,
                 std::string_view headings) {
    return ProcNode::file([=, &globals](Nanoseconds) {
        std::string text = fmt::format("{:>10} {:>10} perms {}\n", "key", id_heading, headings);
        if (globals.system_v) {
            globals.system_v->forget_unused_segments();
            for (const auto& [index, object] : (*globals.system_v.*table).all()) {
                text += fmt::format("{:10} {:10} {:5o} {}\n", object->key, object->id, object->mode,
                                    details(*object));
            }
        }
        return text;
    });
}

}  // namespace

std::map<std::string, std::string> ipc_parameters(const GlobalState& globals) {
    const auto line = [](auto... values) {
        return fmt::format("{}\n", fmt::join(std::array{static_cast<u64>(values)...}, "\t"));
    };
    const u64 largest_segment = SharedSegment::largest_size(globals.abi->data_model().word_size);
    return {{"kernel/msgmax", line(MessageQueue::longest_message)},
            {"kernel/msgmnb", line(MessageQueue::default_capacity)},
            {"kernel/msgmni", line(SystemV::most_queues)},
            {"kernel/sem",
             line(SemaphoreSet::largest_size, SemaphoreSet::largest_size * SystemV::most_semaphore_sets,
                  SemaphoreRequest::most_operations, SystemV::most_semaphore_sets)},
            {"kernel/shmall", line(largest_segment)},
            {"kernel/shmmax", line(largest_segment)},
            {"kernel/shmmni", line(SystemV::most_segments)},
            {"net/core/rmem_default", line(default_socket_buffer)},
            {"net/core/rmem_max", line(default_socket_buffer)},
            {"net/core/somaxconn", line(longest_backlog)},
            {"net/core/wmem_default", line(default_socket_buffer)},
            {"net/core/wmem_max", line(default_socket_buffer)}};
}

ProcNode system_v_folder(const GlobalState& globals) {
    return ProcNode::folder([&globals] {
        return ProcNode::Children{
            {"msg", listing(globals, &SystemV::queues, "msqid",
                            "     cbytes       qnum lspid lrpid   uid   gid  cuid  cgid      stime      "
                            "rtime      ctime")},
            {"sem", listing(globals, &SystemV::semaphore_sets, "semid",
                            "     nsems   uid   gid  cuid  cgid      otime      ctime")},
            {"shm", listing(globals, &SystemV::segments, "shmid",
                            "      size  cpid  lpid nattch   uid   gid  cuid  cgid      atime      dtime     "
                            " ctime        rss       swap")}};
    });
}

}  // namespace pmusim::process
