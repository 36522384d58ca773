#pragma once

#include <deque>

#include "sim/debug/connection.hpp"
#include "sim/debug/session.hpp"
#include "sim/debug/stop_finder.hpp"
#include "sim/run/run_debugger.hpp"

namespace pmusim::debug {

/// Stops and resumes the machine for whichever gdb is connected.
class Controller final : private RunControl {
public:
    /// The machine stops at the first instruction of a thread, and waits for gdb.
    Controller(const Listener& listener, Target& target, std::span<Core* const> cores, RunServices run,
               Session::Monitor monitor);

    void poll();
    /// Reports an execve, so that the process stops at the first instruction of its new program.
    void report_exec();
    /// Returns whether the signal is to be delivered to the thread. `signal` is in gdb's numbering.
    bool report_signal(ThreadId thread, int signal);
    void report_failure(const std::string& message);
    /// `signal` is set if a signal has killed the process, and is in gdb's numbering.
    void report_end(int exit_status, std::optional<int> signal);

private:
    struct Client {
        Connection connection;
        Session session;
    };

    const ResumeRequest& resume_request() const override { return request_; }
    bool stop(const Stop& stop) override;
    bool is_interrupted() override;

    /// Reports the stop, and serves gdb until it resumes, detaches or kills the target, or until the run is
    /// to end.
    void wait_for_resume(Stop stop);
    /// Reads what gdb has sent, and replies to it.
    void exchange_packets(Timeout timeout);
    void end_run(int signal);
    /// Sends the signals that gdb has asked for, and returns whether any was sent.
    bool send_signals();
    void set_request(ResumeRequest request);
    /// Chooses the thread to report for a stop that no thread has caused. It prefers one that gdb has
    /// resumed, and then one that is on a core.
    std::optional<ThreadId> any_thread();

    const Listener& listener_;
    Target& target_;
    RunServices run_;
    Session::Monitor monitor_;
    std::deque<StopFinder> finders_;
    std::optional<Client> client_;
    /// This holds a connection that was accepted while the machine was running, until the machine stops.
    std::optional<Connection> pending_connection_;
    ResumeRequest request_;
    /// gdb itself has sent these signals, so their delivery is not reported to it.
    std::set<std::pair<ThreadId, int>> sent_signals_;
    bool has_started_ = false;
    bool did_exec_ = false;
    bool is_ending_ = false;
};

}  // namespace pmusim::debug
