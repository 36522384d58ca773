#pragma once

#include <compare>
#include <map>

#include "process/memory/address_space.hpp"

namespace pmusim::process {

class Scheduler;
struct Task;

/// Names a word of memory, whatever address a process knows it by.
struct FutexKey {
    /// Null if the word is private to an address space.
    std::shared_ptr<const SharedPages> pages;
    u16 address_space = 0;
    u64 offset = 0;

    auto operator<=>(const FutexKey&) const = default;
};

FutexKey futex_key(const AddressSpace& space, u64 address, bool is_private);

inline constexpr u32 any_futex_bit = ~u32{0};

struct FutexWait {
    FutexKey key;
    u32 bits = any_futex_bit;
    /// It has been woken through the futex, and is off the queue.
    bool granted = false;
};

/// Who waits on which word, in the order in which they came.
class Futexes {
public:
    explicit Futexes(Scheduler& scheduler) : scheduler_(scheduler) {}

    void enqueue(Task& task, const FutexKey& key, u32 bits = any_futex_bit);
    /// Ends the task's wait, if it has one.
    void leave(Task& task);
    /// Null if nobody waits.
    Task* first_waiter(const FutexKey& key) const;

    // Each returns how many tasks it found.
    u64 wake(const FutexKey& key, u64 most, u32 bits = any_futex_bit);
    u64 requeue(const FutexKey& from, const FutexKey& to, u64 most);

private:
    Scheduler& scheduler_;
    std::multimap<FutexKey, Task*> waiters_;
};

}  // namespace pmusim::process
