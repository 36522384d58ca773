#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "process/common/wait_queue.hpp"
#include "process/ipc/ipc_table.hpp"

namespace pmusim::process {

/// Holds the operations of one semop, which happen all at once or not at all.
struct SemaphoreRequest final : CallState {
    /// This is SEMOPM.
    static constexpr u64 most_operations = 500;

    struct Operation {
        u16 index = 0;
        i16 change = 0;
        /// The flags are IPC_NOWAIT and SEM_UNDO.
        i16 flags = 0;
    };

    std::vector<Operation> operations;
    u32 pid = 0;
    /// This is the error, or 0, once the request has ended.
    std::optional<int> outcome;
    /// This operation could not proceed the last time.
    Operation obstacle;
    WaitQueue waiters;
};

/// Models Linux's `struct sem_array`. As there, whoever changes a value also carries out the waiting requests
/// that can then proceed, so a waiter sees a zero however briefly it lasts.
class SemaphoreSet : public IpcObject {
public:
    // These are SEMMSL and SEMVMX.
    static constexpr u64 largest_size = 32000;
    static constexpr int largest_value = 32767;

    struct Semaphore {
        int value = 0;
        u32 last_pid = 0;
    };

    explicit SemaphoreSet(u64 count) : semaphores_(count) {}

    const std::vector<Semaphore>& semaphores() const { return semaphores_; }
    /// Carries the request out, or queues it for as long as it lives.
    void submit(const std::shared_ptr<SemaphoreRequest>& request);
    /// Sets the values from `first` on, and forgets what SEM_UNDO had noted of them.
    void set(u64 first, const std::vector<int>& values, u32 pid);
    /// Reverts the changes that an ending process made with SEM_UNDO. Models Linux's `exit_sem`.
    void undo(u32 pid);
    /// Counts the requests that wait for the semaphore to become zero, or else to grow.
    u64 count_waiters(u64 index, bool for_zero) const;
    void fail_waiters(int error);

    u64 operated_at = 0;

private:
    /// Gives the request its outcome, unless it has to wait. Models Linux's `perform_atomic_semop`.
    void attempt(SemaphoreRequest& request);
    /// Models Linux's `update_queue`.
    void serve_waiters();

    std::vector<Semaphore> semaphores_;
    std::list<std::weak_ptr<SemaphoreRequest>> waiting_;
    /// Maps a process and a semaphore's index to what is added when that process ends.
    std::map<u32, std::map<u16, int>> adjustments_;
};

}  // namespace pmusim::process
