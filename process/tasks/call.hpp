#pragma once

#include "process/common/system_call_error.hpp"
#include "process/tasks/context.hpp"

namespace pmusim::process {

/// Of the second member of a timespec and of a timeval, in nanoseconds.
enum class TimeUnit : u16 { nanosecond = 1, microsecond = 1000 };

/// What becomes of a waiting call when a handler runs.
enum class OnSignal : u8 { fail, restart_if_asked, restart, wait_on };

/// One attempt at a system call, as its handler sees it.
class Call : public Context {
public:
    Call(const Context& context, const SystemCall& row, const CallRequest& request,
         const std::optional<BlockedCall>& earlier);

    u64 operator[](unsigned index) const { return arguments[index]; }
    int integer(unsigned index) const { return static_cast<i32>(arguments[index]); }
    i64 signed_word(unsigned index) const { return sign_extend(arguments[index], 8 * word_size()); }
    unsigned word_size() const { return memory.model().word_size; }
    const Conventions& conventions() const { return memory.model().conventions; }
    /// With the host's number.
    int signal(unsigned index) const { return conventions().signals.numbers.to_host(integer(index)); }
    /// Throws EINVAL unless it is the size of the port's sigset_t.
    void check_set_size(u64 size) const {
        require(size == static_cast<u64>(conventions().signals.count / 8), EINVAL);
    }

    /// Of what an argument points to.
    StructReader reader(unsigned index) { return {memory, arguments[index]}; }
    StructWriter writer() { return StructWriter(memory); }
    /// Throws EINVAL if it is negative or not normalised.
    Nanoseconds read_time(StructReader& from, TimeUnit unit) const;
    void write_time(StructWriter& to, Nanoseconds time, TimeUnit unit) const;
    unsigned seconds_size() const;

    /// The timeout that an argument points to, as a time since boot; `never` for a null pointer. It counts
    /// from the call's first attempt.
    Nanoseconds deadline_from(unsigned index, TimeUnit unit);
    Nanoseconds deadline_after(Nanoseconds duration);
    bool has_passed(Nanoseconds deadline);
    /// Sets the signal mask until the task is back in user mode.
    void mask_while_waiting(SignalSet mask);
    /// Whether block() would end the call for a signal.
    bool is_interrupted();
    // What block() is to wait for. A change that comes before it is not missed.
    void wait_on(WaitQueue& queue) { queue.add(waker()); }
    void wait_on(OpenFile& file) { file.add_waiter(waker()); }
    /// Puts the task to sleep. Its handler is called again when that, a signal or the deadline wakes it.
    Result block(OnSignal on_signal, Nanoseconds deadline = never, SignalSet awaited = 0);

    /// Keeps a file open for this attempt, whatever other threads close while time passes.
    OpenFile& hold(std::shared_ptr<OpenFile> file) { return *held_files_.emplace_back(std::move(file)); }

    /// Stops the run, because Linux would do something here that the model cannot.
    [[noreturn]] void report_missing(std::string_view feature = "") const;

    /// A port's row may rearrange them before it calls a common handler.
    CallArguments arguments;
    UserMemory memory;
    /// Lasts from one attempt to the next, and starts as 0.
    u64 progress;
    /// It lasts in the same way, and starts as null.
    std::shared_ptr<CallState> state;

private:
    const Waker& waker();

    const SystemCall& row_;
    CallRequest request_;
    std::optional<BlockedCall> earlier_;
    Waker waker_;
    std::vector<std::shared_ptr<OpenFile>> held_files_;
};

/// The call that the task's registers ask for.
void begin_system_call(const Context& context);
/// The call that the task has woken from.
void resume_system_call(const Context& context);

}  // namespace pmusim::process
