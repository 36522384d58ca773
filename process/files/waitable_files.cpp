#include "process/files/waitable_files.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>

#include "process/common/system_call_error.hpp"

namespace pmusim::process {
namespace {

constexpr u64 largest_count = ~u64{0} - 1;
/// This is one more than Linux's EP_MAX_NESTS.
constexpr u64 longest_epoll_chain = 5;

u64 in_order(u64 value, std::endian byte_order) {
    return byte_order == std::endian::native ? value : swap_bytes(value);
}

/// Subtracts `part` from the count, and stores `part` in the buffer.
u64 read_count(std::span<u8> bytes, std::endian byte_order, u64& count, u64 part) {
    require(bytes.size() >= sizeof count, EINVAL);
    require(count != 0, EAGAIN);
    count -= part;
    const u64 value = in_order(part, byte_order);
    std::memcpy(bytes.data(), &value, sizeof value);
    return sizeof value;
}

ExclusiveWatchers& exclusive_watchers_of(OpenFile& file) {
    if (!file.exclusive_watchers) {
        file.exclusive_watchers = std::make_shared<ExclusiveWatchers>();
        file.exclusive_watchers->on_event = std::make_shared<Waker::element_type>([&file] {
            file.add_waiter(file.exclusive_watchers->on_event);
            file.exclusive_watchers->pass_event_on(file.readiness());
        });
        file.add_waiter(file.exclusive_watchers->on_event);
    }
    file.exclusive_watchers->watchers.remove_if(
        [](const auto& watcher) { return watcher.on_change.expired(); });
    return *file.exclusive_watchers;
}

}  // namespace

void ExclusiveWatchers::pass_event_on(int events) {
    for (const Watcher& watcher : watchers) {
        if (const Waker on_change = watcher.on_change.lock(); on_change && (watcher.events & events) != 0) {
            const bool wakes_a_task = !watcher.sleepers->empty();
            (*on_change)();
            if (wakes_a_task && (events & (POLLHUP | POLLERR)) == 0) {
                return;
            }
        }
    }
}

u64 WaitableFile::read(std::span<u8>) {
    throw SystemCallError(EINVAL);
}

u64 WaitableFile::write(std::span<const u8>) {
    throw SystemCallError(EINVAL);
}

struct stat WaitableFile::status() const {
    struct stat status{};
    status.st_mode = S_IRUSR | S_IWUSR;
    status.st_nlink = 1;
    return status;
}

std::string WaitableFile::name() const {
    return "anon_inode:[" + std::string(kind_) + "]";
}

int WaitableFile::flags() const {
    return O_RDWR | status_flags_;
}

void WaitableFile::set_flags(int flags) {
    status_flags_ = flags & O_NONBLOCK;
}

u64 EventFd::read(std::span<u8> bytes) {
    const u64 length = read_count(bytes, byte_order_, count_, is_semaphore_ ? 1 : count_);
    wake_waiters(POLLOUT);
    return length;
}

u64 EventFd::write(std::span<const u8> bytes) {
    u64 value = 0;
    require(bytes.size() >= sizeof value, EINVAL);
    std::memcpy(&value, bytes.data(), sizeof value);
    value = in_order(value, byte_order_);
    require(value <= largest_count, EINVAL);
    require(value <= largest_count - count_, EAGAIN);
    count_ += value;
    wake_waiters(POLLIN);
    return sizeof value;
}

int EventFd::readiness() const {
    return (count_ != 0 ? POLLIN : 0) | (count_ < largest_count ? POLLOUT : 0);
}

u64 TimerFd::read(std::span<u8> bytes) {
    // The timer has expired since prepare_read(). The reader has to retry, so that the expiry is counted.
    if (has_expired_ && expiries_ == 0) {
        wake_waiters();
    }
    return read_count(bytes, byte_order_, expiries_, expiries_);
}

int TimerFd::readiness() const {
    return has_expired_ || expiries_ != 0 ? POLLIN : 0;
}

void TimerFd::start(CpuServices& cpu, Nanoseconds deadline) {
    if (started_) {
        cpu.cancel_timer(std::exchange(started_, std::nullopt)->id);
    }
    has_expired_ = false;
    deadline_ = deadline;
    if (deadline == never) {
        return;
    }
    const TimerId id = cpu.start_timer(deadline, [weak = weak_from_this()](CpuServices&) {
        if (const std::shared_ptr<TimerFd> timer = weak.lock()) {
            timer->started_.reset();
            timer->has_expired_ = true;
            timer->wake_waiters();
        }
    });
    // Starting takes simulated time, in which another task may have set the timer.
    if (deadline_ == deadline && !started_) {
        started_ = Started{id, timer_token_.lock()};
    } else {
        cpu.cancel_timer(id);
    }
}

Nanoseconds TimerFd::catch_up(CpuServices& cpu) {
    const Nanoseconds now = cpu.clock();
    if (has_expired_) {
        const u64 periods = interval_ == 0 ? 1 : time_until(now, deadline_) / interval_ + 1;
        expiries_ += periods;
        start(cpu, interval_ == 0 ? never : time_after(deadline_, scale(periods, interval_, 1)));
    }
    return now;
}

TimerSetting TimerFd::setting(CpuServices& cpu) {
    const Nanoseconds now = catch_up(cpu);
    return {deadline_ == never ? 0 : time_until(deadline_, now), interval_};
}

void TimerFd::set(CpuServices& cpu, TimerSetting setting, bool absolute) {
    const Nanoseconds deadline =
        absolute ? since_boot(setting.value, clock_) : time_after(cpu.clock(), setting.value);
    interval_ = setting.interval;
    expiries_ = 0;
    start(cpu, setting.value == 0 ? never : deadline);
}

u32 Epoll::Interest::ready_events() const {
    const std::shared_ptr<OpenFile> open = file.lock();
    return open ? open->readiness() & wanted.events : 0;
}

int Epoll::readiness() const {
    const auto is_ready = [](const Interest* interest) { return interest->ready_events() != 0; };
    return std::ranges::any_of(ready_list_, is_ready) ? poll_readable : 0;
}

Epoll::~Epoll() {
    for (Epoll* inner : inner_) {
        inner->outer_.erase(this);
    }
    for (Epoll* outer : outer_) {
        outer->inner_.erase(this);
    }
}

u64 Epoll::chain_length(Neighbours Epoll::* links, const Epoll& forbidden) const {
    u64 length = 0;
    for (std::set<const Epoll*> level = {this}; !level.empty(); ++length) {
        require(!level.contains(&forbidden), ELOOP);
        for (const Epoll* instance : std::exchange(level, {})) {
            level.insert((instance->*links).begin(), (instance->*links).end());
        }
    }
    return length;
}

void Epoll::note_change(Interest& interest) {
    if (const std::shared_ptr<OpenFile> file = interest.file.lock();
        file && (interest.wanted.events & EPOLLEXCLUSIVE) == 0) {
        file->waiters_for(static_cast<int>(interest.wanted.events)).add(interest.on_change);
    }
    if (!interest.place_in_ready_list) {
        interest.place_in_ready_list = ready_list_.insert(ready_list_.end(), &interest);
    }
    wake_waiters();
}

void Epoll::add(int descriptor, const std::shared_ptr<OpenFile>& file, Event event) {
    Interest& interest = interests_.emplace(descriptor, Interest{file, event})->second;
    interest.on_change = std::make_shared<Waker::element_type>([this, &interest] { note_change(interest); });
    note_change(interest);
    if ((event.events & EPOLLEXCLUSIVE) != 0) {
        exclusive_watchers_of(*file).watchers.push_back({interest.on_change, &waiters_, event.events});
    }
    if (auto* inner = dynamic_cast<Epoll*>(file.get())) {
        inner_.insert(inner);
        inner->outer_.insert(this);
    }
}

Epoll::Interests::iterator Epoll::remove(Interests::iterator entry) {
    if (const auto& place = entry->second.place_in_ready_list) {
        ready_list_.erase(*place);
    }
    if (const auto inner = std::dynamic_pointer_cast<Epoll>(entry->second.file.lock())) {
        inner_.erase(inner_.find(inner.get()));
        inner->outer_.erase(inner->outer_.find(this));
    }
    return interests_.erase(entry);
}

void Epoll::control(int operation, int descriptor, const std::shared_ptr<OpenFile>& file, Event event) {
    require(file.get() != this, EINVAL);
    auto found = interests_.end();
    for (auto [next, end] = interests_.equal_range(descriptor); next != end;) {
        found = next->second.file.lock() == file ? next : found;
        next = next->second.file.expired() ? remove(next) : std::next(next);
    }
    event.events |= EPOLLERR | EPOLLHUP;
    const auto* inner = dynamic_cast<const Epoll*>(file.get());
    if (operation != EPOLL_CTL_DEL && (event.events & EPOLLEXCLUSIVE) != 0) {
        constexpr u32 allowed =
            EPOLLIN | EPOLLOUT | EPOLLERR | EPOLLHUP | EPOLLWAKEUP | EPOLLET | EPOLLEXCLUSIVE;
        require(operation == EPOLL_CTL_ADD && inner == nullptr && (event.events & ~allowed) == 0, EINVAL);
    }
    if (operation == EPOLL_CTL_ADD) {
        require(found == interests_.end(), EEXIST);
        if (inner != nullptr) {
            const u64 below = inner->chain_length(&Epoll::inner_, *this);
            require(below + chain_length(&Epoll::outer_, *inner) <= longest_epoll_chain, EINVAL);
        }
    } else {
        require(operation == EPOLL_CTL_MOD || operation == EPOLL_CTL_DEL, EINVAL);
        require(found != interests_.end(), ENOENT);
        require(operation == EPOLL_CTL_DEL || (found->second.wanted.events & EPOLLEXCLUSIVE) == 0, EINVAL);
        remove(found);
    }
    if (operation != EPOLL_CTL_DEL) {
        add(descriptor, file, event);
    }
}

std::vector<Epoll::Event> Epoll::take_ready(u64 most) {
    std::vector<Event> ready;
    std::list<Interest*> still_ready;
    while (!ready_list_.empty() && ready.size() < most) {
        Interest& interest = *ready_list_.front();
        const u32 events = interest.ready_events();
        if (events != 0) {
            ready.push_back({events, interest.wanted.data});
        }
        if (events != 0 && (interest.wanted.events & (EPOLLET | EPOLLONESHOT)) == 0) {
            still_ready.splice(still_ready.end(), ready_list_, ready_list_.begin());
            continue;
        }
        if (events != 0 && (interest.wanted.events & EPOLLONESHOT) != 0) {
            interest.wanted.events = 0;
        }
        ready_list_.pop_front();
        interest.place_in_ready_list.reset();
    }
    ready_list_.splice(ready_list_.end(), still_ready);
    return ready;
}

}  // namespace pmusim::process
