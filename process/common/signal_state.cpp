#include "process/common/signal_state.hpp"

#include <cstring>

#include <fmt/format.h>

namespace pmusim::process {
namespace {

constexpr SignalSet ignored_by_default =
    signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGURG) | signal_bit(SIGWINCH);
constexpr SignalSet fault_signals =
    signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) | signal_bit(SIGTRAP) | signal_bit(SIGFPE);

/// The set must not be empty.
int lowest_signal(SignalSet set) {
    int number = 1;
    while ((set & signal_bit(number)) == 0) {
        ++number;
    }
    return number;
}

}  // namespace

std::string signal_name(int number) {
    const char* abbreviation = sigabbrev_np(number);
    return abbreviation != nullptr ? fmt::format("SIG{}", abbreviation) : fmt::format("signal {}", number);
}

Disposition SignalActions::disposition(int number) const {
    const u64 handler = (*actions_)[number - 1].handler;
    if (handler != SignalAction::default_handler) {
        return handler == SignalAction::ignore_handler ? Disposition::ignore : Disposition::handle;
    }
    if ((signal_bit(number) & ignored_by_default) != 0) {
        return Disposition::ignore;
    }
    return (signal_bit(number) & stopping_signals) != 0 ? Disposition::stop : Disposition::terminate;
}

SignalSet SignalActions::ignored() const {
    SignalSet set = 0;
    for (int number = 1; number <= last_signal; ++number) {
        set |= disposition(number) == Disposition::ignore ? signal_bit(number) : 0;
    }
    return set;
}

SignalSet SignalActions::with_handler(u64 handler) const {
    SignalSet set = 0;
    for (int number = 1; number <= last_signal; ++number) {
        set |= (*actions_)[number - 1].handler == handler ? signal_bit(number) : 0;
    }
    return set;
}

void SignalActions::reset_handlers() {
    actions_.unshare();
    for (SignalAction& action : *actions_) {
        const bool ignores = action.handler == SignalAction::ignore_handler;
        action = {.handler = ignores ? SignalAction::ignore_handler : SignalAction::default_handler};
    }
}

std::list<SignalInfo> PendingSignals::Queues::remove(int number) {
    std::list<SignalInfo> instances = std::move(lists.extract(number).mapped());
    set &= ~signal_bit(number);
    count -= instances.size();
    return instances;
}

void PendingSignals::Queues::append(std::list<SignalInfo> instances) {
    if (instances.empty()) {
        return;
    }
    const int number = instances.front().number;
    set |= signal_bit(number);
    count += instances.size();
    std::list<SignalInfo>& list = lists[number];
    list.splice(list.end(), instances);
}

void PendingSignals::add(const SignalInfo& info) {
    if (info.number >= first_real_time_signal || (set() & signal_bit(info.number)) == 0) {
        (info.for_process ? for_process_ : for_thread_).append({info});
    }
}

std::optional<int> PendingSignals::next(SignalSet wanted) const {
    const SignalSet candidates = set() & wanted;
    if (candidates == 0) {
        return std::nullopt;
    }
    if ((candidates & signal_bit(SIGKILL)) != 0) {
        return SIGKILL;
    }
    const SignalSet faults = candidates & fault_signals;
    const SignalSet urgent = faults != 0 ? faults : candidates;
    return lowest_signal(urgent);
}

SignalInfo PendingSignals::take(int number) {
    // As in Linux, a thread takes its own signals before those of its process.
    Queues& queues = (for_thread_.set & signal_bit(number)) != 0 ? for_thread_ : for_process_;
    std::list<SignalInfo> instances = queues.remove(number);
    SignalInfo oldest = std::move(instances.front());
    instances.pop_front();
    queues.append(std::move(instances));
    return oldest;
}

void PendingSignals::discard(SignalSet unwanted) {
    for (Queues* queues : {&for_thread_, &for_process_}) {
        while ((queues->set & unwanted) != 0) {
            queues->remove(lowest_signal(queues->set & unwanted));
        }
    }
}

bool PendingSignals::pass_to(PendingSignals& other, SignalSet wanted) {
    const bool has_any = (for_process_.set & wanted) != 0;
    while ((for_process_.set & wanted) != 0) {
        const int number = lowest_signal(for_process_.set & wanted);
        std::list<SignalInfo> instances = for_process_.remove(number);
        if (number >= first_real_time_signal || (other.set() & signal_bit(number)) == 0) {
            other.for_process_.append(std::move(instances));
        }
    }
    return has_any;
}

int AlternateStack::flags_at(u64 stack_pointer) const {
    if (size == 0) {
        return SS_DISABLE;
    }
    return holds(stack_pointer) ? SS_ONSTACK : 0;
}

}  // namespace pmusim::process
