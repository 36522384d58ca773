#pragma once

#include <bit>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernel/common/cpu_services.hpp"
#include "process/common/clocks.hpp"
#include "process/files/open_file.hpp"

// These classes model the files that exist to be waited on: eventfd, timerfd and epoll.
namespace pmusim::process {

/// A WaitableFile has no name and no content, like Linux's anonymous inodes.
class WaitableFile : public OpenFile {
public:
    /// `kind` is a literal such as "eventfd".
    WaitableFile(std::string_view kind, int status_flags) : kind_(kind), status_flags_(status_flags) {}

    u64 read(std::span<u8> bytes) override;
    u64 write(std::span<const u8> bytes) override;
    struct stat status() const override;
    std::string name() const override;
    int flags() const override;
    void set_flags(int flags) override;

private:
    std::string_view kind_;
    int status_flags_;
};

/// Models a file from eventfd().
class EventFd final : public WaitableFile {
public:
    EventFd(int status_flags, std::endian byte_order, u64 count, bool is_semaphore)
        : WaitableFile("eventfd", status_flags),
          byte_order_(byte_order),
          count_(count),
          is_semaphore_(is_semaphore) {}

    u64 read(std::span<u8> bytes) override;
    u64 write(std::span<const u8> bytes) override;
    int readiness() const override;

private:
    std::endian byte_order_;
    u64 count_;
    bool is_semaphore_;
};

/// Models a file from timerfd_create(). A periodic timer restarts only when it is read or queried, and then
/// counts the periods that it missed.
class TimerFd final : public WaitableFile, public std::enable_shared_from_this<TimerFd> {
public:
    /// The timer holds a copy of GlobalState::timer_token while it runs.
    TimerFd(int status_flags, std::endian byte_order, ClockKind clock, std::weak_ptr<const void> timer_token)
        : WaitableFile("timerfd", status_flags),
          byte_order_(byte_order),
          clock_(clock),
          timer_token_(std::move(timer_token)) {}

    void prepare_read(CpuServices& cpu) override { catch_up(cpu); }
    u64 read(std::span<u8> bytes) override;
    int readiness() const override;

    TimerSetting setting(CpuServices& cpu);
    /// With `absolute`, the value is a reading of the timer's clock.
    void set(CpuServices& cpu, TimerSetting setting, bool absolute);

private:
    struct Started {
        TimerId id;
        std::shared_ptr<const void> token;
    };

    void start(CpuServices& cpu, Nanoseconds deadline);
    /// Counts the expiries so far, and restarts a periodic timer that has expired. Returns the current time.
    Nanoseconds catch_up(CpuServices& cpu);

    std::endian byte_order_;
    ClockKind clock_;
    std::weak_ptr<const void> timer_token_;
    Nanoseconds deadline_ = never;
    Nanoseconds interval_ = 0;
    std::optional<Started> started_;
    bool has_expired_ = false;
    u64 expiries_ = 0;
};

/// Lists the epoll instances that watch one file with EPOLLEXCLUSIVE. An event on the file goes to each in
/// turn, until one of them has a task to wake. A hang-up or an error goes to all.
struct ExclusiveWatchers {
    struct Watcher {
        Waker::weak_type on_change;
        const WaitQueue* sleepers;
        u32 events;
    };

    void pass_event_on(int events);

    std::list<Watcher> watchers;
    /// This one waker stands for them all on the file's wait queue.
    Waker on_event;
};

/// Models an epoll instance. As in Linux, a file that changes puts itself on a ready list, and a wait looks
/// only at that list.
class Epoll final : public WaitableFile {
public:
    struct Event {
        u32 events = 0;
        u64 data = 0;
    };

    Epoll() : WaitableFile("eventpoll", 0) {}
    Epoll(const Epoll&) = delete;
    Epoll& operator=(const Epoll&) = delete;
    ~Epoll() override;

    int readiness() const override;

    /// `operation` is EPOLL_CTL_ADD, EPOLL_CTL_MOD or EPOLL_CTL_DEL.
    void control(int operation, int descriptor, const std::shared_ptr<OpenFile>& file, Event event);
    /// Returns at most `most` ready events. Level-triggered ones go to the back of the ready list, so that
    /// none starves.
    std::vector<Event> take_ready(u64 most);

private:
    struct Interest {
        /// The interest lasts until the file's last descriptor is closed.
        std::weak_ptr<OpenFile> file;
        /// The event mask is cleared once an EPOLLONESHOT interest has fired.
        Event wanted;
        /// This waker is on the file's wait queue.
        Waker on_change;
        std::optional<std::list<Interest*>::iterator> place_in_ready_list;

        u32 ready_events() const;
    };
    /// The key is the descriptor. A number that has been closed and opened again can stand for several files.
    using Interests = std::multimap<int, Interest>;

    using Neighbours = std::multiset<Epoll*>;

    /// Returns the length of the longest chain of instances that starts with this one and follows `links`.
    /// Throws ELOOP if `forbidden` is on one.
    u64 chain_length(Neighbours Epoll::* links, const Epoll& forbidden) const;
    void add(int descriptor, const std::shared_ptr<OpenFile>& file, Event event);
    Interests::iterator remove(Interests::iterator entry);
    void note_change(Interest& interest);

    Interests interests_;
    /// Only the interests on this list can be ready.
    std::list<Interest*> ready_list_;
    /// These are the instances that this one watches, and those that watch it, once for each interest.
    Neighbours inner_;
    Neighbours outer_;
};

}  // namespace pmusim::process
