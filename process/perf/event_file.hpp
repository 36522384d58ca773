#pragma once

#include <fcntl.h>

#include "process/perf/guest_event.hpp"
#include "process/tasks/call.hpp"

namespace pmusim::process {

/// The descriptor that perf_event_open gives.
class EventFile final : public OpenFile, public std::enable_shared_from_this<EventFile> {
public:
    /// The event is open in the perf core, and is closed with this file.
    EventFile(GlobalState& globals, std::shared_ptr<GuestEvent> event, u32 opener);
    ~EventFile() override;
    EventFile(const EventFile&) = delete;
    EventFile& operator=(const EventFile&) = delete;

    /// Throws EBADF unless the descriptor is an event's.
    static EventFile& of(Call& call, int descriptor);

    GuestEvent& event() const { return *event_; }
    /// The id of the thread that opened it.
    u32 opener() const { return opener_; }
    /// To another event's ring buffer, or with null to none.
    void send_records_to(const EventFile* other);
    /// One of perf's ioctls.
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
    std::weak_ptr<MappedRing> own_ring_;
};

}  // namespace pmusim::process
