// This file has the calls on System V semaphores.

#include <algorithm>
#include <vector>

#include <sys/sem.h>

#include "process/calls/system_v_calls.hpp"

namespace pmusim::process::calls {
namespace {

void undo_at_exit(const Call& call, const std::shared_ptr<SemaphoreSet>& set) {
    auto& undos = system_v(call).undos;
    SystemV::Undo& undo = undos[call.task.id.pid];
    undo.sets.insert(set);
    if (!undo.on_exit) {
        undo.on_exit = std::make_shared<Waker::element_type>([&undos, pid = call.task.id.pid] {
            const auto ended = undos.extract(pid);
            for (const std::weak_ptr<SemaphoreSet>& entry : ended.mapped().sets) {
                if (const std::shared_ptr<SemaphoreSet> used = entry.lock()) {
                    used->undo(pid);
                }
            }
        });
        call.process().handle->exit_waiters.add(undo.on_exit);
    }
}

std::shared_ptr<SemaphoreRequest> submit_request(Call& call, u64 now) {
    const auto count = static_cast<u32>(call[2]);
    require(count <= SemaphoreRequest::most_operations, E2BIG);
    require(count != 0, EINVAL);
    auto request = std::make_shared<SemaphoreRequest>();
    request->pid = call.task.id.pid;
    request->operations.resize(count);
    StructReader reader = call.reader(1);
    const auto next = [&] { return static_cast<u16>(reader.integer(sizeof(u16))); };
    u16 highest_index = 0;
    bool alters = false;
    int flags = 0;
    for (SemaphoreRequest::Operation& operation : request->operations) {
        operation = {next(), static_cast<i16>(next()), static_cast<i16>(next())};
        highest_index = std::max(highest_index, operation.index);
        alters |= operation.change != 0;
        flags |= operation.flags;
    }
    const std::shared_ptr<SemaphoreSet>& set = system_v(call).semaphore_sets.with_id(call.integer(0));
    require(highest_index < set->semaphores().size(), EFBIG);
    check_rights(*set, alters ? S_IWUSR : S_IRUSR);
    if ((flags & SEM_UNDO) != 0) {
        undo_at_exit(call, set);
    }
    set->submit(request);
    set->operated_at = request->outcome == 0 ? now : set->operated_at;
    return request;
}

void store_status(Call& call, const SemaphoreSet& set) {
    StructWriter writer = describe_permissions(call, set);
    if (has_times_apart(call)) {
        writer.word(set.operated_at).word(set.changed_at).word(set.semaphores().size());
        writer.word(set.operated_at >> 32).word(set.changed_at >> 32);
    } else {
        write_split_time(writer, set.operated_at);
        write_split_time(writer, set.changed_at);
        writer.word(set.semaphores().size()).word(0).word(0);
    }
    writer.store(call[3]);
}

Result store_summary(Call& call, const IpcTable<SemaphoreSet>& table, int command) {
    constexpr u64 undo_size = 20;
    constexpr u64 largest_value = SemaphoreSet::largest_value;
    const u64 most = table.limit() * SemaphoreSet::largest_size;
    u64 in_use = 0;
    for (const auto& [index, set] : table.all()) {
        in_use += set->semaphores().size();
    }
    const bool shows_use = command == SEM_INFO;
    StructWriter writer = call.writer();
    for (const u64 value :
         {most, table.limit(), most, most, SemaphoreSet::largest_size, SemaphoreRequest::most_operations,
          SemaphoreRequest::most_operations, shows_use ? table.all().size() : undo_size, largest_value,
          shows_use ? in_use : largest_value}) {
        writer.integer(sizeof(i32), value);
    }
    writer.store(call[3]);
    return table.highest_index();
}

Result query(Call& call, const SemaphoreSet& set, int command) {
    check_rights(set, S_IRUSR);
    if (command == GETALL) {
        StructWriter writer = call.writer();
        for (const SemaphoreSet::Semaphore& semaphore : set.semaphores()) {
            writer.integer(sizeof(u16), semaphore.value);
        }
        writer.store(call[3]);
        return 0;
    }
    const auto index = static_cast<u32>(call[1]);
    require(index < set.semaphores().size(), EINVAL);
    if (command == GETNCNT || command == GETZCNT) {
        return set.count_waiters(index, command == GETZCNT);
    }
    return command == GETVAL ? set.semaphores()[index].value : set.semaphores()[index].last_pid;
}

void set_values(Call& call, SemaphoreSet& set, int command) {
    check_rights(set, S_IWUSR);
    if (command == SETVAL) {
        require(static_cast<u32>(call[1]) < set.semaphores().size(), EINVAL);
        // The int is the first member of a union that is passed as a word.
        const bool is_high_half =
            call.word_size() == sizeof(u64) && call.memory.model().byte_order == std::endian::big;
        set.set(call.integer(1), {static_cast<int>(is_high_half ? call[3] >> 32 : call[3])},
                call.task.id.pid);
        return;
    }
    StructReader reader = call.reader(3);
    std::vector<int> values(set.semaphores().size());
    std::ranges::generate(values, [&] { return static_cast<int>(reader.integer(sizeof(u16))); });
    set.set(0, values, call.task.id.pid);
}

}  // namespace

Result semget(Call& call) {
    const auto count = static_cast<u32>(call[1]);
    require(count <= SemaphoreSet::largest_size, EINVAL);
    const auto create = [&] {
        require(count != 0, EINVAL);
        return std::make_shared<SemaphoreSet>(count);
    };
    return find_or_create<SemaphoreSet>(
        call, system_v(call).semaphore_sets, call.integer(2), create,
        [&](const SemaphoreSet& set) { return count <= set.semaphores().size(); });
}

Result semtimedop(Call& call) {
    const Nanoseconds deadline = call.deadline_from(3, TimeUnit::nanosecond);
    const bool has_expired = call.has_passed(deadline);
    if (!call.state) {
        call.state = submit_request(call, begin_system_v_call(call));
    }
    auto& request = static_cast<SemaphoreRequest&>(*call.state);
    if (request.outcome) {
        require(request.outcome == 0, *request.outcome);
        return 0;
    }
    require(!has_expired, EAGAIN);
    call.wait_on(request.waiters);
    return call.block(OnSignal::fail, deadline);
}

Result semop(Call& call) {
    call.arguments[3] = 0;
    return semtimedop(call);
}

Result semctl(Call& call) {
    const u64 now = begin_system_v_call(call);
    IpcTable<SemaphoreSet>& table = system_v(call).semaphore_sets;
    const int command = control_command(call, 2);
    if (command == IPC_INFO || command == SEM_INFO) {
        return store_summary(call, table, command);
    }
    const bool is_by_index = command == SEM_STAT || command == SEM_STAT_ANY;
    const std::shared_ptr<SemaphoreSet> set =
        is_by_index ? table.at_index(call.integer(0)) : table.with_id(call.integer(0));
    switch (command) {
    case IPC_STAT:
    case SEM_STAT:
    case SEM_STAT_ANY:
        check_rights(*set, command == SEM_STAT_ANY ? 0 : S_IRUSR);
        store_status(call, *set);
        return is_by_index ? set->id : 0;
    case IPC_SET:
        set_permissions(call, *set, call[3], now);
        return 0;
    case IPC_RMID:
        table.remove(*set);
        set->fail_waiters(EIDRM);
        return 0;
    case GETALL:
    case GETVAL:
    case GETPID:
    case GETNCNT:
    case GETZCNT:
        return query(call, *set, command);
    case SETVAL:
    case SETALL:
        set_values(call, *set, command);
        set->changed_at = now;
        return 0;
    default:
        throw SystemCallError(EINVAL);
    }
}

}  // namespace pmusim::process::calls
