#pragma once

#include <functional>

#include "sim/debug/inspector.hpp"
#include "sim/debug/orders.hpp"

namespace pmusim::debug {

/// The conversation with one gdb, as bytes in and bytes out. Any bytes may come in.
class Session {
public:
    enum class State : u8 { stopped, running, interrupted, detached, killed };

    /// Returns what a command prints.
    using Monitor = std::function<std::string(const std::string& command)>;

    /// gdb finds the target standing at `stop`.
    Session(Target& target, Monitor monitor, const Stop& stop);

    void receive(std::string_view bytes);
    std::string take_output();

    /// When it is `interrupted`, gdb waits for a stop.
    State state() const { return state_; }
    const Orders& orders() const { return orders_; }

    // While the target runs.
    void print(std::string_view text);
    void report_stop(const Stop& stop);
    void report_exit(int status);
    /// By gdb's number.
    void report_fatal_signal(int signal);

private:
    /// None if the answer comes later, or never.
    using Reply = std::optional<std::string>;

    void send(std::string_view packet);
    void acknowledge(char sign);
    Reply answer(std::string_view packet);
    Reply dispatch(PacketFields& fields);
    std::string stop_reply() const;

    Reply list_features(PacketFields& fields);
    Reply end_acknowledgements(PacketFields& fields);
    Reply tell_if_attached(PacketFields& fields);
    Reply tell_stop(PacketFields& fields);
    Reply run_monitor(PacketFields& fields);
    Reply detach(PacketFields& fields);
    Reply kill(PacketFields& fields);
    Reply kill_process(PacketFields& fields);

    Reply insert_point(PacketFields& fields);
    Reply remove_point(PacketFields& fields);
    Reply change_point(PacketFields& fields, bool inserts);

    Reply select_resumed_thread(PacketFields& fields);
    Reply resume_threads(PacketFields& fields);
    Reply resume(PacketFields& fields);
    /// Of the packets c, s, C and S, which are also the actions of vCont.
    struct Action {
        bool steps = false;
        int signal = 0;
    };
    static Action parse_action(PacketFields& fields);
    void run(const std::map<ThreadId, Action>& actions, bool resumes_all);

    Target& target_;
    Monitor monitor_;
    Inspector inspector_;
    PacketReader reader_;
    std::string output_;
    std::string last_packet_;
    bool acknowledges_ = true;

    State state_ = State::stopped;
    Stop stop_;
    Orders orders_;
    /// The only one that c and s resume.
    std::optional<ThreadId> resumed_thread_;
};

}  // namespace pmusim::debug
