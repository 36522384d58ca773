#pragma once

#include <compare>
#include <map>
#include <vector>

#include "process/memory/address_space.hpp"

namespace pmusim::process {

class Scheduler;
struct Task;

/// Identifies a futex word, at whatever address a process has it mapped. Models Linux's `futex_key`.
struct FutexKey {
    /// This is null if the word is private to an address space.
    std::shared_ptr<const SharedPages> pages;
    u16 address_space = 0;
    u64 offset = 0;

    auto operator<=>(const FutexKey&) const = default;
};

FutexKey futex_key(const AddressSpace& space, u64 address, bool is_private);

inline constexpr u32 any_futex_bit = ~u32{0};

struct FutexWait {
    struct Word {
        FutexKey key;
        /// This is set once the task has been woken through the word and has left its queue.
        bool granted = false;
    };

    /// Only futex_waitv waits on more than one word.
    std::vector<Word> words;
    u32 bits = any_futex_bit;
};

/// Holds the tasks that wait on each futex word, in order of arrival.
class Futexes {
public:
    explicit Futexes(Scheduler& scheduler) : scheduler_(scheduler) {}

    /// Adds a word to those that the task waits on.
    void enqueue(Task& task, const FutexKey& key, u32 bits = any_futex_bit);
    /// Ends the task's wait, if it has one.
    void leave(Task& task);
    /// Returns null if no task waits on the word.
    Task* first_waiter(const FutexKey& key) const;

    // Each of these returns how many tasks it woke or moved.
    u64 wake(const FutexKey& key, u64 most, u32 bits = any_futex_bit);
    u64 requeue(const FutexKey& from, const FutexKey& to, u64 most);

private:
    struct Waiter {
        Task* task;
        /// This is the word's index in the task's FutexWait.
        u64 word;
    };

    Scheduler& scheduler_;
    std::multimap<FutexKey, Waiter> waiters_;
};

}  // namespace pmusim::process
