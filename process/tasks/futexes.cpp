#include "process/tasks/futexes.hpp"

#include <algorithm>

#include "process/tasks/scheduler.hpp"

namespace pmusim::process {

FutexKey futex_key(const AddressSpace& space, u64 address, bool is_private) {
    const Region* region = is_private ? nullptr : space.region_at(address);
    if (region != nullptr && region->pages) {
        return {.pages = region->pages, .offset = region->offset + (address - region->start)};
    }
    return {.address_space = space.address_space_id(), .offset = address};
}

void Futexes::enqueue(Task& task, const FutexKey& key, u32 bits) {
    FutexWait& wait = task.futex_wait ? *task.futex_wait : task.futex_wait.emplace();
    wait.bits = bits;
    waiters_.emplace(key, Waiter{&task, wait.words.size()});
    wait.words.push_back({key});
}

void Futexes::leave(Task& task) {
    if (!task.futex_wait) {
        return;
    }
    for (const FutexWait::Word& word : task.futex_wait->words) {
        if (!word.granted) {
            const auto [first, end] = waiters_.equal_range(word.key);
            waiters_.erase(
                std::find_if(first, end, [&](const auto& entry) { return entry.second.task == &task; }));
        }
    }
    task.futex_wait.reset();
}

Task* Futexes::first_waiter(const FutexKey& key) const {
    const auto [first, end] = waiters_.equal_range(key);
    return first != end ? first->second.task : nullptr;
}

u64 Futexes::wake(const FutexKey& key, u64 most, u32 bits) {
    u64 count = 0;
    for (auto [next, end] = waiters_.equal_range(key); next != end && count < most;) {
        Task& task = *next->second.task;
        if ((task.futex_wait->bits & bits) == 0) {
            ++next;
            continue;
        }
        task.futex_wait->words[next->second.word].granted = true;
        next = waiters_.erase(next);
        scheduler_.wake(task);
        ++count;
    }
    return count;
}

u64 Futexes::requeue(const FutexKey& from, const FutexKey& to, u64 most) {
    const u64 count = std::min<u64>(waiters_.count(from), most);
    for (u64 moved = 0; moved < count; ++moved) {
        const Waiter waiter = waiters_.extract(waiters_.lower_bound(from)).mapped();
        waiter.task->futex_wait->words[waiter.word].key = to;
        waiters_.emplace(to, waiter);
    }
    return count;
}

}  // namespace pmusim::process
