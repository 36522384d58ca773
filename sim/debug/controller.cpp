#include "sim/debug/controller.hpp"

#include <csignal>
#include <utility>

#include "sim/debug/signals.hpp"

namespace pmusim::debug {
namespace {

constexpr Timeout no_wait{0};
/// A signal that reaches pmusim just before a wait is noticed at most this late.
constexpr Timeout short_wait{200};

}  // namespace

Controller::Controller(const Listener& listener, Target& target, std::span<Core* const> cores,
                       RunServices run, Session::Monitor monitor)
    : listener_(listener), target_(target), run_(std::move(run)), monitor_(std::move(monitor)) {
    for (Core* core : cores) {
        finders_.emplace_back(*core, target, static_cast<RunControl&>(*this));
    }
    set_request({.stops_at_once = true});
}

void Controller::set_request(ResumeRequest request) {
    request_ = std::move(request);
    for (StopFinder& finder : finders_) {
        finder.apply_request();
    }
}

void Controller::exchange_packets(Timeout timeout) {
    client_->connection.send(client_->session.take_output());
    if (const std::optional<std::string> bytes = client_->connection.receive(timeout)) {
        client_->session.receive(*bytes);
        client_->connection.send(client_->session.take_output());
    } else {
        client_.reset();
    }
}

// If gdb disconnects without detaching, a stopped machine stays stopped until the next gdb connects.
void Controller::wait_for_resume(Stop stop) {
    has_started_ = true;
    stop.did_exec = std::exchange(did_exec_, false);
    if (client_) {
        client_->session.report_stop(stop);
    }
    while (!client_ || client_->session.state() == Session::State::stopped) {
        if (const int signal = run_.serve_host(); signal != 0) {
            end_run(signal);
            return;
        }
        if (client_) {
            exchange_packets(short_wait);
        } else if (std::optional<Connection> connection =
                       pending_connection_ ? std::exchange(pending_connection_, std::nullopt)
                                           : listener_.accept(short_wait)) {
            client_.emplace(Client{*std::move(connection), Session(target_, monitor_, stop)});
        }
    }
    const Session::State state = client_->session.state();
    if (state == Session::State::killed) {
        client_.reset();
        end_run(SIGKILL);
    } else if (state == Session::State::detached) {
        client_.reset();
        set_request({});
    } else {
        set_request(client_->session.resume_request());
    }
}

void Controller::end_run(int signal) {
    is_ending_ = true;
    client_.reset();
    set_request({});
    run_.end_run(signal);
}

bool Controller::send_signals() {
    bool has_sent = false;
    for (auto& [thread, resumption] : request_.resumed) {
        const int signal = std::exchange(resumption.signal, 0);
        if (signal != 0 && target_.send_signal(thread, signal)) {
            sent_signals_.emplace(thread, signal);
            has_sent = true;
        }
    }
    return has_sent;
}

bool Controller::stop(const Stop& stop) {
    wait_for_resume(stop);
    return send_signals() || is_ending_;
}

bool Controller::is_interrupted() {
    if (client_) {
        exchange_packets(no_wait);
        if (!client_) {
            set_request({});
        }
        return client_ && client_->session.state() == Session::State::interrupted;
    }
    if (std::optional<Connection> connection =
            pending_connection_ ? std::nullopt : listener_.accept(no_wait)) {
        pending_connection_.emplace(*std::move(connection));
    }
    return pending_connection_.has_value();
}

std::optional<ThreadId> Controller::any_thread() {
    std::vector<ThreadId> threads;
    for (unsigned core = 0; core < finders_.size(); ++core) {
        if (const std::optional<ThreadId> thread = target_.thread_on(core)) {
            threads.push_back(*thread);
        }
    }
    std::ranges::copy(target_.threads(), std::back_inserter(threads));
    std::stable_partition(threads.begin(), threads.end(),
                          [&](ThreadId thread) { return request_.resumes(thread); });
    return threads.empty() ? std::nullopt : std::optional(threads.front());
}

void Controller::poll() {
    if (has_started_ && !is_ending_ && is_interrupted()) {
        if (const std::optional<ThreadId> thread = any_thread()) {
            stop({*thread, to_gdb_signal(SIGINT)});
        }
    }
}

void Controller::report_exec() {
    if (client_) {
        did_exec_ = true;
        set_request({.stops_at_once = true});
    }
}

bool Controller::report_signal(ThreadId thread, int signal) {
    if (sent_signals_.erase({thread, signal}) != 0 || !client_ || !request_.resumes(thread)) {
        return true;
    }
    wait_for_resume({thread, signal});
    const bool is_passed_on = request_.resumption_of(thread).signal == signal;
    if (is_passed_on) {
        request_.resumed[thread].signal = 0;
    }
    send_signals();
    return is_passed_on || (!client_ && !is_ending_);
}

void Controller::report_failure(const std::string& message) {
    const std::optional<ThreadId> thread = any_thread();
    if (client_ && thread) {
        client_->session.print(message);
        wait_for_resume({*thread, to_gdb_signal(SIGABRT)});
    }
}

void Controller::report_end(int exit_status, std::optional<int> signal) {
    if (client_) {
        signal ? client_->session.report_fatal_signal(*signal) : client_->session.report_exit(exit_status);
        client_->connection.send(client_->session.take_output());
        client_.reset();
    }
}

}  // namespace pmusim::debug
