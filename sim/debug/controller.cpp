#include "sim/debug/controller.hpp"

#include <csignal>
#include <utility>

#include "sim/debug/signals.hpp"

namespace pmusim::debug {
namespace {

constexpr Patience no_wait{0};
/// How late a signal to pmusim may be seen if it comes just before a wait.
constexpr Patience short_wait{200};

}  // namespace

Controller::Controller(const Listener& listener, Target& target, std::span<Core* const> cores,
                       RunServices run, Session::Monitor monitor)
    : listener_(listener), target_(target), run_(std::move(run)), monitor_(std::move(monitor)) {
    for (Core* core : cores) {
        finders_.emplace_back(*core, target, static_cast<RunControl&>(*this));
    }
    give_orders({.stops_at_once = true});
}

void Controller::give_orders(Orders orders) {
    orders_ = std::move(orders);
    for (StopFinder& finder : finders_) {
        finder.take_orders();
    }
}

void Controller::converse(Patience patience) {
    client_->connection.send(client_->session.take_output());
    if (const std::optional<std::string> bytes = client_->connection.receive(patience)) {
        client_->session.receive(*bytes);
        client_->connection.send(client_->session.take_output());
    } else {
        client_.reset();
    }
}

// Losing gdb without a word leaves the machine as it is: stopped for the next one, or running.
void Controller::stand_still(Stop stop) {
    has_started_ = true;
    stop.has_executed = std::exchange(has_executed_, false);
    if (client_) {
        client_->session.report_stop(stop);
    }
    while (!client_ || client_->session.state() == Session::State::stopped) {
        if (const int signal = run_.serve_host(); signal != 0) {
            end_run(signal);
            return;
        }
        if (client_) {
            converse(short_wait);
        } else if (std::optional<Connection> connection =
                       newcomer_ ? std::exchange(newcomer_, std::nullopt) : listener_.accept(short_wait)) {
            client_.emplace(Client{*std::move(connection), Session(target_, monitor_, stop)});
        }
    }
    const Session::State state = client_->session.state();
    if (state == Session::State::killed) {
        client_.reset();
        end_run(SIGKILL);
    } else if (state == Session::State::detached) {
        client_.reset();
        give_orders({});
    } else {
        give_orders(client_->session.orders());
    }
}

void Controller::end_run(int signal) {
    is_ending_ = true;
    client_.reset();
    give_orders({});
    run_.end_run(signal);
}

bool Controller::send_signals() {
    bool has_sent = false;
    for (auto& [thread, resumption] : orders_.resumed) {
        const int signal = std::exchange(resumption.signal, 0);
        if (signal != 0 && target_.send_signal(thread, signal)) {
            sent_signals_.emplace(thread, signal);
            has_sent = true;
        }
    }
    return has_sent;
}

bool Controller::stop(const Stop& stop) {
    stand_still(stop);
    return send_signals() || is_ending_;
}

bool Controller::is_interrupted() {
    if (client_) {
        converse(no_wait);
        if (!client_) {
            give_orders({});
        }
        return client_ && client_->session.state() == Session::State::interrupted;
    }
    if (std::optional<Connection> connection = newcomer_ ? std::nullopt : listener_.accept(no_wait)) {
        newcomer_.emplace(*std::move(connection));
    }
    return newcomer_.has_value();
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
                          [&](ThreadId thread) { return orders_.resumes(thread); });
    return threads.empty() ? std::nullopt : std::optional(threads.front());
}

void Controller::poll() {
    if (has_started_ && !is_ending_ && is_interrupted()) {
        if (const std::optional<ThreadId> thread = any_thread()) {
            stop({*thread, to_gdb_signal(SIGINT)});
        }
    }
}

void Controller::report_execution() {
    if (client_) {
        has_executed_ = true;
        give_orders({.stops_at_once = true});
    }
}

bool Controller::report_signal(ThreadId thread, int signal) {
    if (sent_signals_.erase({thread, signal}) != 0 || !client_ || !orders_.resumes(thread)) {
        return true;
    }
    stand_still({thread, signal});
    const bool is_passed_on = orders_.resumption_of(thread).signal == signal;
    if (is_passed_on) {
        orders_.resumed[thread].signal = 0;
    }
    send_signals();
    return is_passed_on || (!client_ && !is_ending_);
}

void Controller::report_failure(const std::string& message) {
    const std::optional<ThreadId> thread = any_thread();
    if (client_ && thread) {
        client_->session.print(message);
        stand_still({*thread, to_gdb_signal(SIGABRT)});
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
