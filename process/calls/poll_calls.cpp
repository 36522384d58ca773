// This file has poll and select.

#include "process/calls/poll_calls.hpp"

#include <algorithm>
#include <array>

#include <poll.h>

#include "process/calls/call_rows.hpp"
#include "process/common/clocks.hpp"

namespace pmusim::process::calls {
namespace {

constexpr u64 nanoseconds_per_millisecond = 1'000'000;

/// Restores the signal mask at once, so that a successful call delivers no signal that only its temporary
/// mask allowed.
Result succeed(Call& call, u64 ready) {
    call.task.blocked_signals = call.task.saved_mask.value_or(call.task.blocked_signals);
    call.task.saved_mask.reset();
    return ready;
}

bool must_wait(Call& call, u64 ready, Nanoseconds deadline) {
    return ready == 0 && (call.is_interrupted() || !call.has_passed(deadline));
}

/// Returns those of `events` that a file has, and arranges to wake the call when they may have changed.
int readiness_of(Call& call, int descriptor, int events) {
    OpenFile& file = *call.process().files.at(descriptor).file;
    file.note_caller(call.task.id.pid, call.task.id.tid);
    call.wait_on(file.waiters_for(events));
    return file.readiness() & events;
}

Result poll_until(Call& call, Nanoseconds deadline) {
    FileTable& files = call.process().files;
    require(call[1] <= files.limit(), EINVAL);
    StructReader requests = call.reader(0);
    StructWriter answers = call.writer();
    u64 ready = 0;
    for (u64 index = 0; index < call[1]; ++index) {
        const auto number = static_cast<int>(requests.signed_integer(sizeof(i32)));
        const u64 wanted = requests.integer(sizeof(u16));
        u64 events = number < 0 ? 0 : POLLNVAL;
        if (files.is_open(number)) {
            const Flags& bits = call.conventions().poll_events;
            events = bits.to_guest(readiness_of(call, number, bits.to_host(wanted) | POLLERR | POLLHUP));
        }
        answers.integer(sizeof(i32), number).integer(sizeof(u16), wanted).integer(sizeof(u16), events);
        ready += events != 0 ? 1 : 0;
    }
    answers.store(call[0]);
    return finish_or_block(call, ready, deadline);
}

/// Writes to `answer` the members of an fd_set whose files have one of `events`, and returns how many there
/// are.
u64 select_from(Call& call, unsigned index, int events, StructWriter& answer) {
    const unsigned word_bits = 8 * call.word_size();
    const u64 count = std::min(call[0], call.process().files.limit());
    StructReader set = call.reader(index);
    u64 ready = 0;
    for (u64 first = 0; first < count; first += word_bits) {
        u64 found = 0;
        for_each_bit(set.word() & low_mask(count - first), [&](unsigned position) {
            found |= readiness_of(call, static_cast<int>(first + position), events) != 0 ? bit(position) : 0;
        });
        answer.word(found);
        ready += std::popcount(found);
    }
    return ready;
}

Result select_with(Call& call, TimeUnit unit) {
    // These events make a file ready in the sets of arguments 1 to 3.
    constexpr std::array events = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};
    require(call.integer(0) >= 0, EINVAL);
    const Nanoseconds deadline = call.deadline_from(4, unit);
    std::array answers = {call.writer(), call.writer(), call.writer()};
    u64 ready = 0;
    for (unsigned set = 0; set < events.size(); ++set) {
        ready += call[set + 1] != 0 ? select_from(call, set + 1, events[set], answers[set]) : 0;
    }
    const bool waits = must_wait(call, ready, deadline);
    if (call[4] != 0) {
        StructWriter remainder = call.writer();
        call.write_time(remainder, waits || ready != 0 ? time_until(deadline, call.cpu.clock()) : 0, unit);
        remainder.store(call[4]);
    }
    if (waits) {
        return call.block(OnSignal::fail, deadline);
    }
    for (unsigned set = 0; set < events.size(); ++set) {
        answers[set].store(call[set + 1]);
    }
    return succeed(call, ready);
}

Result poll(Call& call) {
    return poll_until(call, deadline_in_milliseconds(call, 2));
}

Result ppoll(Call& call) {
    const Nanoseconds deadline = call.deadline_from(2, TimeUnit::nanosecond);
    set_wait_mask(call, call[3], call[4]);
    return poll_until(call, deadline);
}

Result select(Call& call) {
    return select_with(call, TimeUnit::microsecond);
}

Result pselect(Call& call) {
    if (call[5] != 0) {
        StructReader mask = call.reader(5);
        const u64 address = mask.word();
        set_wait_mask(call, address, mask.word());
    }
    return select_with(call, TimeUnit::nanosecond);
}

constexpr auto rows = std::to_array<SystemCall>({
    {"_newselect", select},
    {"poll", poll},
    {"ppoll", ppoll},
    {"ppoll_time64", ppoll, TimeWidth::wide},
    {"pselect6", pselect},
    {"pselect6_time64", pselect, TimeWidth::wide},
});

}  // namespace

void set_wait_mask(Call& call, u64 address, u64 size) {
    if (address != 0) {
        call.check_set_size(size);
        call.mask_while_waiting(StructReader(call.memory, address).signal_set());
    }
}

Nanoseconds deadline_in_milliseconds(Call& call, unsigned index) {
    const int milliseconds = call.integer(index);
    return milliseconds < 0 ? never : call.deadline_after(milliseconds * nanoseconds_per_millisecond);
}

Result finish_or_block(Call& call, u64 ready, Nanoseconds deadline) {
    return must_wait(call, ready, deadline) ? call.block(OnSignal::fail, deadline) : succeed(call, ready);
}

CallRows poll_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
