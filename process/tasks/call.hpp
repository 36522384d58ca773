#pragma once

#include "process/common/system_call_error.hpp"
#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Gives the unit of the second member of a timespec or a timeval, in nanoseconds.
enum class TimeUnit : u16 { nanosecond = 1, microsecond = 1000 };

/// Says what becomes of a blocked call when a signal handler is due to run.
enum class OnSignal : u8 { fail, restart_if_asked, restart, wait_on };

/// A Call is one attempt at a system call, as its handler sees it.
class Call : public Context {
public:
    Call(const Context& context, const SystemCall& row, const CallRequest& request,
         const std::optional<BlockedCall>& earlier);

    u64 operator[](unsigned index) const { return arguments[index]; }
    int integer(unsigned index) const { return static_cast<i32>(arguments[index]); }
    i64 signed_word(unsigned index) const { return sign_extend(arguments[index], 8 * word_size()); }
    unsigned word_size() const { return memory.model().word_size; }
    const Conventions& conventions() const { return memory.model().conventions; }
    /// Returns an argument that is a signal, converted to the host's number.
    int signal(unsigned index) const { return conventions().signals.numbers.to_host(integer(index)); }
    /// Throws EINVAL unless `size` is the size of the port's sigset_t.
    void check_set_size(u64 size) const {
        require(size == static_cast<u64>(conventions().signals.count / 8), EINVAL);
    }

    /// Returns a reader for the structure that an argument points to.
    StructReader reader(unsigned index) { return {memory, arguments[index]}; }
    StructWriter writer() { return StructWriter(memory); }
    /// Reads a timespec or a timeval. Throws EINVAL if it is negative or not normalised.
    Nanoseconds read_time(StructReader& from, TimeUnit unit) const;
    void write_time(StructWriter& to, Nanoseconds time, TimeUnit unit) const;
    unsigned seconds_size() const;

    /// Reads the timeout that an argument points to, and returns it as a time since boot, or `never` for a
    /// null pointer. The timeout counts from the call's first attempt.
    Nanoseconds deadline_from(unsigned index, TimeUnit unit);
    Nanoseconds deadline_after(Nanoseconds duration);
    bool has_passed(Nanoseconds deadline);
    /// Sets the signal mask until the task is back in user mode.
    void mask_while_waiting(SignalSet mask);
    /// Returns whether a signal with a handler is pending, which would interrupt block().
    bool is_interrupted();
    // These tell block() what to wait for. A wake-up between them and block() is not lost.
    void wait_on(WaitQueue& queue) { queue.add(waker()); }
    void wait_on(OpenFile& file) { file.add_waiter(waker()); }
    /// Puts the task to sleep. The call's handler runs again when a wait queue, a signal or the deadline
    /// wakes the task.
    Result block(OnSignal on_signal, Nanoseconds deadline = never, SignalSet awaited = 0);

    /// Keeps a file open for this attempt, whatever other threads close while time passes.
    OpenFile& hold(std::shared_ptr<OpenFile> file) { return *held_files_.emplace_back(std::move(file)); }

    /// Fails the call, because Linux would do something here that the model cannot. The user is warned once
    /// of each call and feature.
    [[noreturn]] void report_missing(std::string_view feature = "", int error = ENOSYS) const;

    /// A port's handler may rearrange the arguments before it calls a common handler.
    CallArguments arguments;
    UserMemory memory;
    /// The handler may note its progress here. The value starts as 0 and lasts from one attempt to the next.
    u64 progress;
    /// The state starts as null, and also lasts from one attempt to the next.
    std::shared_ptr<CallState> state;

private:
    const Waker& waker();

    const SystemCall& row_;
    CallRequest request_;
    std::optional<BlockedCall> earlier_;
    Waker waker_;
    std::vector<std::shared_ptr<OpenFile>> held_files_;
};

/// Makes the first attempt at the call that the task's registers ask for.
void begin_system_call(const Context& context);
/// Retries the blocked call from which the task has woken.
void resume_system_call(const Context& context);

}  // namespace pmusim::process
