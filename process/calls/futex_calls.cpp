// This file has futex and futex_waitv.

#include <algorithm>
#include <array>
#include <ctime>
#include <vector>

#include <linux/futex.h>

#include "process/calls/call_rows.hpp"
#include "process/common/clocks.hpp"

namespace pmusim::process::calls {
namespace {

// These are the fields of FUTEX_WAKE_OP's last argument.
constexpr Field op_shifts{31, 31};
constexpr Field op_change{30, 28};
constexpr Field op_comparison{27, 24};
constexpr Field op_operand{23, 12};
constexpr Field op_bound{11, 0};
constexpr unsigned op_value_bits = 12;

// These are the indices of the arguments uaddr, uaddr2 and timeout.
constexpr unsigned first_word = 0;
constexpr unsigned second_word = 4;
constexpr unsigned timeout = 3;

FutexKey key_at(Call& call, u64 address, u64 flags) {
    require(address % sizeof(u32) == 0, EINVAL);
    const bool is_private = (flags & FUTEX_PRIVATE_FLAG) != 0;
    require(is_private ? address < call.abi().layout().user_end
                       : call.memory.prepare(address, 1, Access::read) == 1,
            EFAULT);
    return futex_key(call.process().space, address, is_private);
}

FutexKey key_argument(Call& call, unsigned index) {
    return key_at(call, call[index], call[1]);
}

u32 load_word(Call& call, unsigned index) {
    return call.reader(index).integer(sizeof(u32));
}

void store_word(Call& call, unsigned index, u32 value) {
    call.writer().integer(sizeof(u32), value).store(call[index]);
}

/// Returns at least 1, because Linux checks the limit only after it has woken a task.
u64 wake_count(const Call& call, unsigned index) {
    return std::max(call.integer(index), 1);
}

Nanoseconds absolute_deadline(Call& call, bool is_realtime) {
    if (call[timeout] == 0) {
        return never;
    }
    StructReader time = call.reader(timeout);
    return since_boot(call.read_time(time, TimeUnit::nanosecond),
                      is_realtime ? ClockKind::realtime : ClockKind::monotonic);
}

/// No simulated time passes between reading the word and joining the queue, so no wake-up is lost. A task
/// woken for another reason keeps its place, which a requeue may have moved to another word's queue.
Result wait(Call& call, Nanoseconds deadline, u32 bits) {
    require(bits != 0, EINVAL);
    const bool expired = call.has_passed(deadline);
    if (!call.task.futex_wait) {
        const FutexKey key = key_argument(call, first_word);
        require(load_word(call, first_word) == static_cast<u32>(call[2]), EAGAIN);
        call.globals.futexes.enqueue(call.task, key, bits);
    }
    if (call.task.futex_wait->words.front().granted) {
        return 0;
    }
    require(!expired, ETIMEDOUT);
    return call.block(deadline == never ? OnSignal::restart_if_asked : OnSignal::fail, deadline);
}

Result wake(Call& call, u32 bits) {
    require(bits != 0, EINVAL);
    return call.globals.futexes.wake(key_argument(call, first_word), wake_count(call, 2), bits);
}

Result requeue(Call& call, bool compares) {
    require(call.integer(2) >= 0 && call.integer(3) >= 0, EINVAL);
    const FutexKey from = key_argument(call, first_word);
    const FutexKey to = key_argument(call, second_word);
    require(!compares || load_word(call, first_word) == static_cast<u32>(call[5]), EAGAIN);
    const u64 woken = call.globals.futexes.wake(from, call.integer(2));
    return woken + call.globals.futexes.requeue(from, to, call.integer(3));
}

u32 changed(u32 old, u64 op) {
    const auto given = static_cast<u32>(sign_extend(op_operand.of(op), op_value_bits));
    const u32 operand = op_shifts.of(op) != 0 ? bit(given % (8 * sizeof(u32))) : given;
    // The results are in the order of FUTEX_OP_SET to FUTEX_OP_XOR.
    const std::array results = {operand, old + operand, old | operand, old & ~operand, old ^ operand};
    require(op_change.of(op) < results.size(), ENOSYS);
    return results[op_change.of(op)];
}

bool satisfies(i32 old, u64 op) {
    const i64 bound = sign_extend(op_bound.of(op), op_value_bits);
    // The results are in the order of FUTEX_OP_CMP_EQ to FUTEX_OP_CMP_GE.
    const std::array results = {old == bound, old != bound,  (old < bound),
                                old <= bound, (old > bound), old >= bound};
    require(op_comparison.of(op) < results.size(), ENOSYS);
    return results[op_comparison.of(op)];
}

Result change_and_wake(Call& call) {
    const FutexKey first = key_argument(call, first_word);
    const FutexKey second = key_argument(call, second_word);
    const u32 old = load_word(call, second_word);
    store_word(call, second_word, changed(old, call[5]));
    const bool wakes_second = satisfies(static_cast<i32>(old), call[5]);
    Futexes& futexes = call.globals.futexes;
    const u64 woken = futexes.wake(first, wake_count(call, 2));
    return woken + (wakes_second ? futexes.wake(second, wake_count(call, 3)) : 0);
}

/// Takes a PI futex, whose word holds its owner's thread id. Priority inheritance itself is not modelled.
Result lock(Call& call, Nanoseconds deadline, bool only_tries) {
    const bool expired = call.has_passed(deadline);
    Futexes& futexes = call.globals.futexes;
    const FutexKey key = key_argument(call, first_word);
    const u32 value = load_word(call, first_word);
    const u32 owner = value & FUTEX_TID_MASK;
    if (owner == call.task.id.tid) {
        require(call.task.futex_wait.has_value(), EDEADLK);
        return 0;
    }
    if (owner == 0 || (call.task.futex_wait && call.task.futex_wait->words.front().granted)) {
        futexes.leave(call.task);
    }
    if (owner == 0) {
        const u32 waiters = futexes.first_waiter(key) != nullptr ? FUTEX_WAITERS : 0;
        store_word(call, first_word, call.task.id.tid | waiters | (value & FUTEX_OWNER_DIED));
        return 0;
    }
    require(!only_tries, EAGAIN);
    require(call.globals.tasks.find(owner) != nullptr, ESRCH);
    require(!expired, ETIMEDOUT);
    store_word(call, first_word, value | FUTEX_WAITERS);
    if (!call.task.futex_wait) {
        futexes.enqueue(call.task, key);
    }
    return call.block(OnSignal::restart, deadline);
}

Result unlock(Call& call) {
    const FutexKey key = key_argument(call, first_word);
    require((load_word(call, first_word) & FUTEX_TID_MASK) == call.task.id.tid, EPERM);
    const Task* next_owner = call.globals.futexes.first_waiter(key);
    store_word(call, first_word, next_owner != nullptr ? next_owner->id.tid | FUTEX_WAITERS : 0);
    call.globals.futexes.wake(key, 1);
    return 0;
}

Result futex(Call& call) {
    const bool is_realtime = (call[1] & FUTEX_CLOCK_REALTIME) != 0;
    const int command = call.integer(1) & FUTEX_CMD_MASK;
    require(!is_realtime || command == FUTEX_WAIT_BITSET || command == FUTEX_WAIT_REQUEUE_PI ||
                command == FUTEX_LOCK_PI2,
            ENOSYS);
    switch (command) {
    case FUTEX_WAIT:
        return wait(call, call.deadline_from(timeout, TimeUnit::nanosecond), any_futex_bit);
    case FUTEX_WAIT_BITSET:
        return wait(call, absolute_deadline(call, is_realtime), call[5]);
    case FUTEX_WAKE:
        return wake(call, any_futex_bit);
    case FUTEX_WAKE_BITSET:
        return wake(call, call[5]);
    case FUTEX_REQUEUE:
        return requeue(call, false);
    case FUTEX_CMP_REQUEUE:
        return requeue(call, true);
    case FUTEX_WAKE_OP:
        return change_and_wake(call);
    case FUTEX_LOCK_PI:
        return lock(call, absolute_deadline(call, true), false);
    case FUTEX_LOCK_PI2:
        return lock(call, absolute_deadline(call, is_realtime), false);
    case FUTEX_TRYLOCK_PI:
        return lock(call, never, true);
    case FUTEX_UNLOCK_PI:
        return unlock(call);
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_CMP_REQUEUE_PI:
        call.report_missing("requeueing to a priority-inheritance futex");
    default:
        throw SystemCallError(ENOSYS);
    }
}

/// Joins the queue of each word in the array of `struct futex_waitv`, once all of them are seen to be valid.
void join_queues(Call& call) {
    struct Expectation {
        u64 address;
        u32 value;
        u64 flags;
    };
    std::vector<Expectation> words;
    StructReader list = call.reader(0);
    while (words.size() < static_cast<u32>(call[1])) {
        const auto value = static_cast<u32>(list.integer(sizeof(u64)));
        const u64 address = list.integer(sizeof(u64));
        const u64 flags = list.integer(sizeof(u32));
        require((flags & ~u64{FUTEX_PRIVATE_FLAG}) == FUTEX_32 && list.integer(sizeof(u32)) == 0, EINVAL);
        words.push_back({address, value, flags});
    }
    for (const Expectation& word : words) {
        call.globals.futexes.enqueue(call.task, key_at(call, word.address, word.flags));
    }
    for (const Expectation& word : words) {
        require(StructReader(call.memory, word.address).integer(sizeof(u32)) == word.value, EAGAIN);
    }
}

Result futex_waitv(Call& call) {
    require(call.integer(2) == 0 && call[0] != 0 && call.integer(1) > 0 && call.integer(1) <= FUTEX_WAITV_MAX,
            EINVAL);
    const int clock = call.integer(4);
    require(call[timeout] == 0 || clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC, EINVAL);
    const Nanoseconds deadline = absolute_deadline(call, clock == CLOCK_REALTIME);
    const bool expired = call.has_passed(deadline);
    if (!call.task.futex_wait) {
        join_queues(call);
    }
    const std::vector<FutexWait::Word>& words = call.task.futex_wait->words;
    for (u64 index = words.size(); index-- > 0;) {
        if (words[index].granted) {
            return index;
        }
    }
    require(!expired, ETIMEDOUT);
    return call.block(OnSignal::restart_if_asked, deadline);
}

constexpr auto rows = std::to_array<SystemCall>({
    {"futex", futex},
    {"futex_time64", futex, TimeWidth::wide},
    {"futex_waitv", futex_waitv, TimeWidth::wide},
});

}  // namespace

CallRows futex_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
