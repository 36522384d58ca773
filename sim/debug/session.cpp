#include "sim/debug/session.hpp"

#include <array>
#include <limits>
#include <utility>

#include <fmt/format.h>

namespace pmusim::debug {
namespace {

/// This reply carries the error number EINVAL.
constexpr const char* bad_packet = "E16";
/// An empty reply tells gdb that a packet is not supported.
constexpr const char* unsupported = "";
/// This limit applies to breakpoints and to watchpoints separately.
constexpr u64 most_points = 0x10000;
/// A watchpoint's length is limited, because every access is compared with each of its pages.
constexpr u64 longest_watch = 0x100000;

template <typename Handler>
struct Row {
    std::string_view name;
    Handler handle;
};

using InspectorRow = Row<std::string (Inspector::*)(PacketFields&)>;

constexpr auto inspections = std::to_array<InspectorRow>({
    {"Hg", &Inspector::select_thread},
    {"T", &Inspector::check_thread},
    {"qfThreadInfo", &Inspector::list_threads},
    {"qThreadExtraInfo", &Inspector::describe_thread},
    {"qC", &Inspector::current_thread},
    {"g", &Inspector::read_registers},
    {"G", &Inspector::write_registers},
    {"p", &Inspector::read_register},
    {"P", &Inspector::write_register},
    {"m", &Inspector::read_memory},
    {"M", &Inspector::write_hex_memory},
    {"X", &Inspector::write_binary_memory},
    {"qXfer:features:read", &Inspector::read_description},
    {"qXfer:auxv:read", &Inspector::read_auxiliary_vector},
    {"qXfer:exec-file:read", &Inspector::read_program_path},
});

/// These are looked up before the other tables, in which a shorter name would match some of them.
constexpr auto fixed_replies = std::to_array<Row<const char*>>({
    {"vCont?", "vCont;c;C;s;S"},
    {"qsThreadInfo", "l"},
    {"qCRC", unsupported},
});

std::string_view stop_reason(Watchpoint::Kind kind) {
    if (kind == Watchpoint::Kind::write) {
        return "watch";
    }
    return kind == Watchpoint::Kind::read ? "rwatch" : "awatch";
}

template <typename Point>
void change(std::set<Point>& points, const Point& point, bool inserts) {
    if (!inserts) {
        points.erase(point);
    } else if (points.size() < most_points) {
        points.insert(point);
    } else {
        throw BadPacket();
    }
}

}  // namespace

Session::Session(Target& target, Monitor monitor, const Stop& stop)
    : target_(target), monitor_(std::move(monitor)), inspector_(target), stop_{stop.thread, stop.signal} {
    inspector_.select(stop.thread);
}

void Session::receive(std::string_view bytes) {
    for (const char byte : bytes) {
        switch (reader_.add(byte)) {
        case PacketReader::Message::packet:
            acknowledge('+');
            if (const Reply reply = answer(reader_.packet())) {
                send(*reply);
            }
            break;
        case PacketReader::Message::overlong_packet:
            acknowledge('+');
            send(bad_packet);
            break;
        case PacketReader::Message::damaged_packet:
            acknowledges_ ? acknowledge('-') : send(bad_packet);
            break;
        case PacketReader::Message::retransmission:
            output_ += acknowledges_ ? last_packet_ : "";
            break;
        case PacketReader::Message::interrupt:
            state_ = state_ == State::running ? State::interrupted : state_;
            break;
        case PacketReader::Message::none:
            break;
        }
    }
}

std::string Session::take_output() {
    return std::exchange(output_, {});
}

void Session::send(std::string_view packet) {
    last_packet_ = framed(packet);
    output_ += last_packet_;
}

void Session::acknowledge(char sign) {
    if (acknowledges_) {
        output_ += sign;
    }
}

Session::Reply Session::answer(std::string_view packet) {
    if (state_ != State::stopped) {
        return bad_packet;
    }
    try {
        PacketFields fields(packet);
        return packet.find_first_of("cCsS") == 0 ? resume(fields) : dispatch(fields);
    } catch (const BadPacket&) {
        return bad_packet;
    }
}

Session::Reply Session::dispatch(PacketFields& fields) {
    static constexpr auto controls = std::to_array<Row<Reply (Session::*)(PacketFields&)>>({
        {"qSupported", &Session::list_features},
        {"QStartNoAckMode", &Session::end_acknowledgements},
        {"qAttached", &Session::tell_if_attached},
        {"?", &Session::tell_stop},
        {"qRcmd", &Session::run_monitor},
        {"D", &Session::detach},
        {"k", &Session::kill},
        {"vKill", &Session::kill_process},
        {"Z", &Session::insert_point},
        {"z", &Session::remove_point},
        {"Hc", &Session::select_resumed_thread},
        {"vCont", &Session::resume_threads},
    });
    for (const auto& [name, reply] : fixed_replies) {
        if (fields.accept(name)) {
            return reply;
        }
    }
    for (const auto& [name, handle] : controls) {
        if (fields.accept(name)) {
            return (this->*handle)(fields);
        }
    }
    for (const auto& [name, handle] : inspections) {
        if (fields.accept(name)) {
            return (inspector_.*handle)(fields);
        }
    }
    return unsupported;
}

void Session::print(std::string_view text) {
    constexpr std::size_t longest_piece = 1000;
    for (std::size_t done = 0; done < text.size(); done += longest_piece) {
        send("O" + to_hex(text.substr(done, longest_piece)));
    }
}

std::string Session::stop_reply() const {
    std::string reply = fmt::format("T{:02x}thread:{:x};", stop_.signal, stop_.thread);
    if (stop_.watched) {
        reply += fmt::format("{}:{:x};", stop_reason(stop_.watched->kind), stop_.watched->address);
    }
    if (stop_.did_exec) {
        reply += fmt::format("exec:{};", to_hex(target_.program().value().path));
    }
    return reply;
}

void Session::report_stop(const Stop& stop) {
    state_ = State::stopped;
    stop_ = stop;
    inspector_.select(stop.thread);
    resumed_thread_.reset();
    if (stop.did_exec) {
        // gdb assumes that the breakpoints and watchpoints have gone with the old program.
        request_ = {};
    }
    send(stop_reply());
}

void Session::report_exit(int status) {
    send(fmt::format("W{:02x}", status));
}

void Session::report_fatal_signal(int signal) {
    send(fmt::format("X{:02x}", signal));
}

Session::Reply Session::list_features(PacketFields& /*fields*/) {
    return fmt::format("PacketSize={:x};QStartNoAckMode+;vContSupported+;qXfer:features:read+{}",
                       longest_packet,
                       target_.program() ? ";qXfer:auxv:read+;qXfer:exec-file:read+;exec-events+" : "");
}

Session::Reply Session::end_acknowledgements(PacketFields& fields) {
    fields.expect_end();
    acknowledges_ = false;
    return "OK";
}

// When gdb quits, it kills what it believes it has started, and leaves the rest running.
Session::Reply Session::tell_if_attached(PacketFields& /*fields*/) {
    return target_.program() ? "0" : "1";
}

Session::Reply Session::tell_stop(PacketFields& fields) {
    fields.expect_end();
    return stop_reply();
}

Session::Reply Session::run_monitor(PacketFields& fields) {
    fields.expect(",");
    print(monitor_(fields.hex_bytes()));
    return "OK";
}

Session::Reply Session::detach(PacketFields& fields) {
    if (fields.accept(";")) {
        fields.number();
    }
    fields.expect_end();
    state_ = State::detached;
    return "OK";
}

Session::Reply Session::kill(PacketFields& fields) {
    fields.expect_end();
    state_ = State::killed;
    return std::nullopt;
}

Session::Reply Session::kill_process(PacketFields& fields) {
    fields.expect(";");
    fields.number();
    kill(fields);
    return "OK";
}

Session::Reply Session::insert_point(PacketFields& fields) {
    return change_point(fields, true);
}

Session::Reply Session::remove_point(PacketFields& fields) {
    return change_point(fields, false);
}

Session::Reply Session::change_point(PacketFields& fields, bool inserts) {
    const u64 kind = fields.number();
    fields.expect(",");
    const u64 address = fields.number();
    fields.expect(",");
    const u64 length = fields.number();
    fields.expect_end();
    if (kind > static_cast<u64>(Watchpoint::Kind::access)) {
        return unsupported;
    }
    if (kind < static_cast<u64>(Watchpoint::Kind::write)) {
        change(request_.breakpoints, address, inserts);
    } else if (length <= longest_watch) {
        change(request_.watchpoints, {static_cast<Watchpoint::Kind>(kind), address, length}, inserts);
    } else {
        throw BadPacket();
    }
    return "OK";
}

Session::Reply Session::select_resumed_thread(PacketFields& fields) {
    const std::optional<ThreadId> thread = inspector_.parse_thread(fields);
    fields.expect_end();
    resumed_thread_ = thread;
    return "OK";
}

Session::Action Session::parse_action(PacketFields& fields) {
    if (const bool steps = fields.accept("s"); steps || fields.accept("c")) {
        return {steps};
    }
    const bool steps = fields.accept("S");
    fields.expect(steps ? "" : "C");
    const u64 signal = fields.number();
    if (signal > std::numeric_limits<u8>::max()) {
        throw BadPacket();
    }
    return {steps, static_cast<int>(signal)};
}

Session::Reply Session::resume(PacketFields& fields) {
    const Action action = parse_action(fields);
    fields.expect_end();
    run({{resumed_thread_.value_or(inspector_.thread()), action}}, !resumed_thread_);
    return std::nullopt;
}

// The first action for a thread is the one that counts. An action without a thread ID resumes all threads,
// but steps or signals only the one that has stopped.
Session::Reply Session::resume_threads(PacketFields& fields) {
    std::map<ThreadId, Action> actions;
    bool resumes_all = false;
    do {
        fields.expect(";");
        const Action action = parse_action(fields);
        const std::optional<ThreadId> thread =
            fields.accept(":") ? inspector_.parse_thread(fields) : std::nullopt;
        actions.emplace(thread.value_or(stop_.thread), action);
        resumes_all = resumes_all || !thread;
    } while (!fields.at_end());
    run(actions, resumes_all);
    return std::nullopt;
}

void Session::run(const std::map<ThreadId, Action>& actions, bool resumes_all) {
    request_.resumed.clear();
    for (const auto& [thread, action] : actions) {
        const u64 pc = target_.registers(thread).location.pc;
        request_.resumed[thread] = {action.steps ? std::optional(pc) : std::nullopt, action.signal};
    }
    request_.resumes_all = resumes_all;
    state_ = State::running;
}

}  // namespace pmusim::debug
