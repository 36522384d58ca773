#include "process/ipc/semaphore_set.hpp"

#include <algorithm>
#include <utility>

#include <sys/sem.h>

namespace pmusim::process {

void SemaphoreSet::attempt(SemaphoreRequest& request) {
    std::map<u16, int> values;
    std::map<u16, int> adjustments;
    for (const SemaphoreRequest::Operation& operation : request.operations) {
        const u16 index = operation.index;
        int& value = values.try_emplace(index, semaphores_[index].value).first->second;
        if (operation.change == 0 ? value != 0 : value + operation.change < 0) {
            request.obstacle = operation;
            request.outcome = (operation.flags & IPC_NOWAIT) != 0 ? std::optional(EAGAIN) : std::nullopt;
            return;
        }
        value += operation.change;
        int adjustment = 0;
        if ((operation.flags & SEM_UNDO) != 0) {
            adjustment = adjustments.try_emplace(index, adjustments_[request.pid][index]).first->second -=
                operation.change;
        }
        if (value > largest_value || adjustment > largest_value || adjustment < -largest_value - 1) {
            request.outcome = ERANGE;
            return;
        }
    }
    for (const auto& [index, value] : values) {
        semaphores_[index] = {value, request.pid};
    }
    for (const auto& [index, adjustment] : adjustments) {
        adjustments_[request.pid][index] = adjustment;
    }
    request.outcome = 0;
}

void SemaphoreSet::serve_waiters() {
    // A request that succeeds may let an earlier one proceed, so the pass is repeated.
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        waiting_.remove_if([&](const std::weak_ptr<SemaphoreRequest>& entry) {
            const std::shared_ptr<SemaphoreRequest> request = entry.lock();
            if (request) {
                attempt(*request);
            }
            if (request && request->outcome) {
                has_changed |= request->outcome == 0;
                request->waiters.wake_all();
            }
            return !request || request->outcome;
        });
    }
}

void SemaphoreSet::submit(const std::shared_ptr<SemaphoreRequest>& request) {
    attempt(*request);
    if (!request->outcome) {
        // Requests that keep timing out must not lengthen the list.
        while (!waiting_.empty() && waiting_.back().expired()) {
            waiting_.pop_back();
        }
        waiting_.push_back(request);
    } else if (request->outcome == 0) {
        serve_waiters();
    }
}

void SemaphoreSet::set(u64 first, const std::vector<int>& values, u32 pid) {
    require(std::ranges::all_of(values, [](int value) { return value >= 0 && value <= largest_value; }),
            ERANGE);
    for (u64 offset = 0; offset < values.size(); ++offset) {
        semaphores_[first + offset] = {values[offset], pid};
    }
    for (auto& [process, adjustments] : adjustments_) {
        adjustments.erase(adjustments.lower_bound(first), adjustments.lower_bound(first + values.size()));
    }
    serve_waiters();
}

void SemaphoreSet::undo(u32 pid) {
    for (const auto& [index, adjustment] : adjustments_[pid]) {
        if (adjustment != 0) {
            semaphores_[index] = {std::clamp(semaphores_[index].value + adjustment, 0, largest_value), pid};
        }
    }
    adjustments_.erase(pid);
    serve_waiters();
}

u64 SemaphoreSet::count_waiters(u64 index, bool for_zero) const {
    return std::ranges::count_if(waiting_, [&](const std::weak_ptr<SemaphoreRequest>& entry) {
        const std::shared_ptr<SemaphoreRequest> request = entry.lock();
        return request && request->obstacle.index == index && (request->obstacle.change == 0) == for_zero;
    });
}

void SemaphoreSet::fail_waiters(int error) {
    for (const std::weak_ptr<SemaphoreRequest>& entry : std::exchange(waiting_, {})) {
        if (const std::shared_ptr<SemaphoreRequest> request = entry.lock()) {
            request->outcome = error;
            request->waiters.wake_all();
        }
    }
}

}  // namespace pmusim::process
