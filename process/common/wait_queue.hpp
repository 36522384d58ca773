#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

namespace pmusim::process {

/// A Waker wakes one task and takes no simulated time. The system call owns it and queues hold it weakly, so
/// a call that has ended is on no queue.
using Waker = std::shared_ptr<const std::function<void()>>;

/// Holds what a blocked system call keeps from one attempt to the next. It is destroyed when the call ends.
class CallState {
public:
    virtual ~CallState() = default;
};

/// Holds the tasks that wait for something to change. A woken task retries its call, which tests the
/// condition again.
class WaitQueue {
public:
    void add(const Waker::weak_type& waker) {
        // Purging only when the queue has doubled keeps the cost of each addition constant.
        if (wakers_.size() > 2 * size_after_purge_) {
            std::erase_if(wakers_, [](const auto& entry) { return entry.expired(); });
            size_after_purge_ = wakers_.size();
        }
        wakers_.push_back(waker);
    }

    bool empty() const {
        return std::ranges::all_of(wakers_, [](const auto& entry) { return entry.expired(); });
    }

    /// A waker may add itself again.
    void wake_all() {
        size_after_purge_ = 0;
        for (const auto& entry : std::exchange(wakers_, {})) {
            if (const Waker waker = entry.lock()) {
                (*waker)();
            }
        }
    }

private:
    std::vector<Waker::weak_type> wakers_;
    std::size_t size_after_purge_ = 0;
};

}  // namespace pmusim::process
