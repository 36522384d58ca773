#pragma once

#include <functional>

#include "sim/debug/inspector.hpp"
#include "sim/debug/resume_request.hpp"

namespace pmusim::debug {

/// Implements the remote protocol for one gdb, as bytes in and bytes out. It copes with any input.
class Session {
public:
    enum class State : u8 { stopped, running, interrupted, detached, killed };

    /// Returns what a command prints.
    using Monitor = std::function<std::string(const std::string& command)>;

    /// The target is stopped at `stop` when the session begins.
    Session(Target& target, Monitor monitor, const Stop& stop);

    void receive(std::string_view bytes);
    std::string take_output();

    /// In the state `interrupted`, gdb has asked for a stop and is waiting for it.
    State state() const { return state_; }
    const ResumeRequest& resume_request() const { return request_; }

    // These four may be called while the target runs.
    void print(std::string_view text);
    void report_stop(const Stop& stop);
    void report_exit(int status);
    /// `signal` is in gdb's numbering.
    void report_fatal_signal(int signal);

private:
    /// A Reply is nullopt if the packet is answered later, or never.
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
    /// An Action is what one of the packets c, s, C and S asks for. vCont uses the same letters.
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
    ResumeRequest request_;
    /// If the Hc packet has selected a thread, c and s resume only that one.
    std::optional<ThreadId> resumed_thread_;
};

}  // namespace pmusim::debug
