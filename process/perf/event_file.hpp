#pragma once

#include <fcntl.h>

#include "process/perf/guest_event.hpp"
#include "process/tasks/call.hpp"

namespace pmusim::process {

/// This is the file that perf_event_open returns. Models Linux's `perf_fops`.
class EventFile final : public OpenFile, public std::enable_shared_from_this<EventFile> {
public:
    /// The event must already be open in the perf core. The destructor has the perf core close it.
    EventFile(GlobalState& globals, std::shared_ptr<GuestEvent> event, u32 opener);
    ~EventFile() override;
    EventFile(const EventFile&) = delete;
    EventFile& operator=(const EventFile&) = delete;

    /// Throws EBADF unless the descriptor refers to an event.
    static EventFile& of(Call& call, int descriptor);

    GuestEvent& event() const { return *event_; }
    /// Returns the id of the thread that opened the event.
    u32 opener() const { return opener_; }
    /// Redirects the event's records to the ring buffer of `other`, or to none if that is null. Models
    /// Linux's `perf_event_set_output`.
    void send_records_to(const EventFile* other);
    /// Models Linux's `perf_ioctl`.
    Result control(Call& call);

    void prepare_read(CpuServices& cpu) override;
    u64 read(std::span<u8> bytes) override;
    u64 write(std::span<const u8> /*bytes*/) override { throw SystemCallError(EINVAL); }
    int readiness() const override;
    struct stat status() const override;
    int flags() const override { return flags_; }
    void set_flags(int flags) override { flags_ = O_RDWR | (flags & (O_NONBLOCK | O_ASYNC)); }
    std::shared_ptr<SharedPages> pages_to_map(u64 offset, u64 length, int protection) override;

private:
    bool samples_a_cpu() const { return !event_->target().tid && event_->event().attributes.samples(); }
    void set_period(Call& call);

    GlobalState& globals_;
    std::shared_ptr<GuestEvent> event_;
    u32 opener_;
    int flags_ = O_RDWR;
    /// This is the ring that the guest has mapped through this file, which may be another event's.
    std::weak_ptr<MappedRing> own_ring_;
};

}  // namespace pmusim::process
