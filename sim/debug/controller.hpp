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
    /// The process stops at the first instruction of its new program.
    void report_execution();
    /// Returns whether the thread is to get the signal, which has gdb's number.
    bool report_signal(ThreadId thread, int signal);
    void report_failure(const std::string& message);
    /// `signal` is the one that has killed the process, by gdb's number.
    void report_end(int exit_status, std::optional<int> signal);

private:
    struct Client {
        Connection connection;
        Session session;
    };

    const Orders& orders() const override { return orders_; }
    bool stop(const Stop& stop) override;
    bool is_interrupted() override;

    /// Returns with the orders that gdb has given.
    void stand_still(Stop stop);
    /// Takes in what gdb has sent, and answers it.
    void converse(Patience patience);
    void end_run(int signal);
    /// Returns whether there were any.
    bool send_signals();
    void give_orders(Orders orders);
    /// The best one to blame for a stop that no thread has caused.
    std::optional<ThreadId> any_thread();

    const Listener& listener_;
    Target& target_;
    RunServices run_;
    Session::Monitor monitor_;
    std::deque<StopFinder> finders_;
    std::optional<Client> client_;
    /// A gdb that has connected while the machine ran.
    std::optional<Connection> newcomer_;
    Orders orders_;
    /// The signals that gdb has sent, and need not hear of.
    std::set<std::pair<ThreadId, int>> sent_signals_;
    bool has_started_ = false;
    bool has_executed_ = false;
    bool is_ending_ = false;
};

}  // namespace pmusim::debug
