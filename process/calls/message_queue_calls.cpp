// This file has the calls on System V message queues.

#include <algorithm>
#include <list>
#include <vector>

#include <sys/msg.h>

#include "process/calls/descriptors.hpp"
#include "process/calls/system_v_calls.hpp"

namespace pmusim::process::calls {
namespace {

using Messages = std::list<MessageQueue::Message>;

struct QueueWait final : CallState {
    explicit QueueWait(std::shared_ptr<MessageQueue> awaited) : queue(std::move(awaited)) {}

    std::shared_ptr<MessageQueue> queue;
};

MessageQueue& queue_argument(Call& call, u32 rights) {
    if (!call.state) {
        call.state = std::make_shared<QueueWait>(system_v(call).queues.with_id(call.integer(0)));
    }
    MessageQueue& queue = *static_cast<QueueWait&>(*call.state).queue;
    require(!queue.is_removed, EIDRM);
    check_rights(queue, rights);
    return queue;
}

void wake_receivers(MessageQueue& queue, i64 type) {
    if (auto waiting = queue.receivers.extract(type)) {
        waiting.mapped().wake_all();
    }
}

void wake_everyone(MessageQueue& queue) {
    queue.senders.wake_all();
    while (!queue.receivers.empty()) {
        wake_receivers(queue, queue.receivers.begin()->first);
    }
}

/// Models Linux's `find_msg`.
Messages::iterator find_message(Messages& messages, i64 type, bool excepts) {
    if (type >= 0) {
        return std::ranges::find_if(
            messages, [&](const auto& message) { return type == 0 || (message.type == type) != excepts; });
    }
    const auto lowest = std::ranges::min_element(messages, {}, &MessageQueue::Message::type);
    return lowest != messages.end() && -lowest->type >= type ? lowest : messages.end();
}

void store_status(Call& call, const MessageQueue& queue) {
    StructWriter writer = describe_permissions(call, queue);
    for (const u64 time : {queue.sent_at, queue.received_at, queue.changed_at}) {
        write_split_time(writer, time);
    }
    writer.word(queue.bytes).word(queue.messages.size()).word(queue.capacity);
    writer.integer(sizeof(u32), queue.last_sender).integer(sizeof(u32), queue.last_receiver);
    writer.word(0).word(0).store(call[2]);
}

void set_status(Call& call, MessageQueue& queue, u64 now) {
    // msg_qbytes follows the permissions, three times and two words.
    StructReader reader = call.reader(2);
    reader.skip_to(describe_permissions(call, queue).size() + 3 * sizeof(u64) + 2 * call.word_size());
    const u64 capacity = reader.word();
    require(capacity <= MessageQueue::default_capacity || is_privileged(), EPERM);
    set_permissions(call, queue, call[2], now);
    queue.capacity = capacity;
    wake_everyone(queue);
}

Result store_summary(Call& call, const IpcTable<MessageQueue>& table, int command) {
    constexpr u64 capacity = MessageQueue::default_capacity;
    constexpr u64 segment_size = 16;
    u64 messages = 0;
    u64 bytes = 0;
    for (const auto& [index, queue] : table.all()) {
        messages += queue->messages.size();
        bytes += queue->bytes;
    }
    const bool shows_use = command == MSG_INFO;
    StructWriter writer = call.writer();
    for (const u64 value : {shows_use ? table.all().size() : table.limit() * capacity / 1024,
                            shows_use ? messages : capacity, MessageQueue::longest_message, capacity,
                            table.limit(), segment_size, shows_use ? bytes : capacity}) {
        writer.integer(sizeof(i32), value);
    }
    writer.integer(sizeof(u16), low_mask(16)).store(call[2]);
    return table.highest_index();
}

}  // namespace

Result msgget(Call& call) {
    return find_or_create<MessageQueue>(
        call, system_v(call).queues, call.integer(1), [] { return std::make_shared<MessageQueue>(); },
        [](const MessageQueue&) { return true; });
}

Result msgsnd(Call& call) {
    const u64 now = begin_system_v_call(call);
    const i64 type = call.reader(1).signed_integer(call.word_size());
    require(call[2] <= MessageQueue::longest_message && type > 0, EINVAL);
    std::vector<u8> text(call[2]);
    call.memory.read(call[1] + call.word_size(), text);
    MessageQueue& queue = queue_argument(call, S_IWUSR);
    if (queue.bytes + text.size() > queue.capacity || queue.messages.size() >= queue.capacity) {
        require((call.integer(3) & IPC_NOWAIT) == 0, EAGAIN);
        call.wait_on(queue.senders);
        return call.block(OnSignal::fail);
    }
    queue.bytes += text.size();
    queue.messages.push_back({type, std::move(text)});
    queue.last_sender = call.task.id.pid;
    queue.sent_at = now;
    wake_receivers(queue, type);
    wake_receivers(queue, 0);
    charge_copy(call, call[2]);
    return 0;
}

Result msgrcv(Call& call) {
    const u64 now = begin_system_v_call(call);
    const i64 type = call.signed_word(3);
    const int flags = call.integer(4);
    require(call.signed_word(2) >= 0, EINVAL);
    if ((flags & MSG_COPY) != 0) {
        require((flags & (MSG_EXCEPT | IPC_NOWAIT)) == IPC_NOWAIT, EINVAL);
        call.report_missing("MSG_COPY");
    }
    MessageQueue& queue = queue_argument(call, S_IRUSR);
    const bool excepts = (flags & MSG_EXCEPT) != 0;
    const auto found = find_message(queue.messages, type, excepts);
    if (found == queue.messages.end()) {
        require((flags & IPC_NOWAIT) == 0, ENOMSG);
        call.wait_on(queue.receivers[type < 0 || excepts ? 0 : type]);
        return call.block(OnSignal::fail);
    }
    require(found->text.size() <= call[2] || (flags & MSG_NOERROR) != 0, E2BIG);
    const MessageQueue::Message message = std::move(*found);
    queue.messages.erase(found);
    queue.bytes -= message.text.size();
    queue.last_receiver = call.task.id.pid;
    queue.received_at = now;
    queue.senders.wake_all();
    const u64 length = std::min<u64>(message.text.size(), call[2]);
    call.writer().word(message.type).store(call[1]);
    call.memory.write(call[1] + call.word_size(), std::span(message.text).first(length));
    charge_copy(call, length);
    return length;
}

Result msgctl(Call& call) {
    const u64 now = begin_system_v_call(call);
    IpcTable<MessageQueue>& table = system_v(call).queues;
    const int command = control_command(call, 1);
    if (command == IPC_INFO || command == MSG_INFO) {
        return store_summary(call, table, command);
    }
    const bool is_by_index = command == MSG_STAT || command == MSG_STAT_ANY;
    const std::shared_ptr<MessageQueue> queue =
        is_by_index ? table.at_index(call.integer(0)) : table.with_id(call.integer(0));
    if (command == IPC_STAT || is_by_index) {
        check_rights(*queue, command == MSG_STAT_ANY ? 0 : S_IRUSR);
        store_status(call, *queue);
    } else if (command == IPC_SET) {
        set_status(call, *queue, now);
    } else {
        require(command == IPC_RMID, EINVAL);
        table.remove(*queue);
        wake_everyone(*queue);
    }
    return is_by_index ? queue->id : 0;
}

}  // namespace pmusim::process::calls
