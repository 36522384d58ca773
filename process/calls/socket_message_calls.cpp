// This file has the calls that send and receive on sockets.

#include "process/calls/socket_message_calls.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <optional>
#include <utility>

#include <poll.h>
#include <unistd.h>

#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/calls/socket_arguments.hpp"

namespace pmusim::process::calls {
namespace {

/// These are the members of `struct mmsghdr`, each in a word of its own. All but the last are a `struct
/// msghdr`.
enum class Member : u8 {
    name,
    name_length,
    buffers,
    buffer_count,
    control,
    control_length,
    flags,
    length,
    end
};

/// Says where the parts of a message are in user memory.
struct Message {
    UserBuffers buffers;
    u64 name = 0;
    /// A sender gives the name's length, and a receiver the address of that length.
    u64 name_length = 0;
    u64 control = 0;
    u64 control_length = 0;
    /// This is the address of the `struct msghdr`, or 0 if the call has none.
    u64 header = 0;
};

u64 address_of(const Call& call, u64 header, Member member) {
    return header + static_cast<u64>(member) * call.word_size();
}

Message read_header(Call& call, u64 header) {
    StructReader reader(call.memory, header);
    const u64 name = reader.word();
    const i64 name_length = reader.signed_integer(sizeof(i32));
    const u64 buffers = reader.word();
    const u64 buffer_count = reader.word();
    const u64 control = reader.word();
    const u64 control_length = reader.word();
    require(name == 0 || name_length >= 0, EINVAL);
    require(buffer_count <= IOV_MAX, EMSGSIZE);
    return {UserBuffers::vector(call.memory, buffers, buffer_count),
            name,
            std::min<u64>(name_length, sizeof(sockaddr_storage)),
            control,
            control_length,
            header};
}

u64 control_header_size(const Call& call) {
    return call.word_size() + 2 * sizeof(i32);
}

void read_rights(Call& call, StructReader& reader, u64 size, Ancillary& ancillary) {
    constexpr u64 scm_max_fd = 253;
    const u64 count = size / sizeof(i32);
    require(ancillary.files.size() + count <= scm_max_fd, EINVAL);
    FileTable& files = call.process().files;
    for (u64 index = 0; index < count; ++index) {
        ancillary.files.push_back(files.at(static_cast<int>(reader.signed_integer(sizeof(i32)))).file);
    }
    Network& network = call.globals.network;
    if (network.files_in_flight() > files.limit()) {
        network.collect_garbage();
        require(network.files_in_flight() <= files.limit(), ETOOMANYREFS);
    }
}

Credentials read_credentials(const Call& call, StructReader& reader, u64 size) {
    require(size == sizeof(ucred), EINVAL);
    Credentials claimed;
    for (u32* id : {&claimed.pid, &claimed.uid, &claimed.gid}) {
        *id = reader.integer(sizeof(u32));
    }
    require(claimed == credentials_of(call) || claimed == Credentials{call.task.id.pid, getuid(), getgid()},
            EPERM);
    return claimed;
}

/// Models Linux's `__scm_send`.
Ancillary read_control(Call& call, const Message& message, const Socket& socket) {
    // This is the default of net.core.optmem_max.
    constexpr u64 longest_control = 20480;
    require(message.control_length <= longest_control, ENOBUFS);
    require(
        call.memory.prepare(message.control, message.control_length, Access::read) == message.control_length,
        EFAULT);
    Ancillary ancillary;
    for (u64 offset = 0; offset + control_header_size(call) <= message.control_length;) {
        StructReader reader(call.memory, message.control + offset);
        const u64 length = reader.word();
        const i64 level = reader.signed_integer(sizeof(i32));
        const u64 type = reader.integer(sizeof(i32));
        require(length >= control_header_size(call) && length <= message.control_length - offset, EINVAL);
        offset += align_up(length, call.word_size());
        if (level != call.conventions().sockets.level) {
            continue;
        }
        require(type == SCM_RIGHTS || type == SCM_CREDENTIALS, EINVAL);
        if (socket.kind().family == AF_UNIX && type == SCM_RIGHTS) {
            read_rights(call, reader, length - control_header_size(call), ancillary);
        } else if (socket.kind().family == AF_UNIX) {
            ancillary.credentials = read_credentials(call, reader, length - control_header_size(call));
        }
    }
    return ancillary;
}

/// Stores the control messages, and returns their length. Models Linux's `scm_recv`.
u64 store_control(Call& call, const Message& message, Incoming& received) {
    const u64 room = message.control != 0 ? message.control_length : 0;
    const u64 header_size = control_header_size(call);
    StructWriter writer = call.writer();
    const auto begin = [&](int type, u64 size) {
        writer.word(std::min(header_size + size, room - writer.size()));
        writer.integer(sizeof(i32), call.conventions().sockets.level).integer(sizeof(i32), type);
    };
    if (const std::optional<Credentials>& ids = received.ancillary.credentials) {
        received.result_flags |= room < header_size + sizeof(ucred) ? MSG_CTRUNC : 0;
        if (room >= header_size) {
            begin(SCM_CREDENTIALS, sizeof(ucred));
            writer.integer(sizeof(u32), ids->pid).integer(sizeof(u32), ids->uid);
            writer.integer(sizeof(u32), ids->gid).align_to_word();
        }
    }
    FileTable& files = call.process().files;
    const u64 slots = (room - std::min(room, writer.size() + header_size)) / sizeof(i32);
    const u64 count = std::min({received.ancillary.files.size(), slots, slots != 0 ? files.room() : 0});
    received.result_flags |= count < received.ancillary.files.size() ? MSG_CTRUNC : 0;
    if (count != 0) {
        begin(SCM_RIGHTS, count * sizeof(i32));
        const u64 size = writer.size() + count * sizeof(i32);
        require(call.memory.prepare(message.control, size, Access::write) == size, EFAULT);
        const bool close_on_exec = (received.flags & MSG_CMSG_CLOEXEC) != 0;
        for (u64 index = 0; index < count; ++index) {
            writer.integer(sizeof(i32), files.add({received.ancillary.files[index], close_on_exec}));
        }
        writer.align_to_word();
    }
    writer.pad_to(std::min(writer.size(), room)).store(message.control);
    return writer.size();
}

/// Sends until the message is finished or the socket is full. Returns the error, which is EAGAIN for a full
/// socket, or 0.
int send_packets(Call& call, Socket& socket, Outgoing& outgoing) {
    try {
        do {
            const std::optional<u64> length = socket.send(outgoing);
            if (!length) {
                call.wait_on(socket.waiters_for(POLLOUT));
                return EAGAIN;
            }
            call.progress += *length;
        } while (outgoing.length != 0);
    } catch (const SystemCallError& failure) {
        return failure.number;
    }
    return 0;
}

/// TCP holds corked data back for no longer than its least retransmission timeout.
void push_later(const Call& call, Socket& socket) {
    constexpr Nanoseconds longest_delay = 200'000'000;
    call.cpu.start_timer(call.cpu.clock() + longest_delay,
                         [weak = socket.weak_from_this(), token = call.globals.timer_token](CpuServices&) {
                             if (const std::shared_ptr<Socket> corked = weak.lock()) {
                                 corked->push();
                             }
                         });
}

Result send_message(Call& call, Message message, int flags) {
    Socket& socket = socket_argument(call);
    const Socket::Kind& kind = socket.kind();
    charge_socket_work(call, kind, SocketWork::send);
    const SocketPatience patience(call, socket, socket.options.send_timeout, flags);
    const u64 before = call.progress;
    message.buffers.skip(before);
    Outgoing outgoing{.length = message.buffers.remaining(),
                      .fill = [&](std::span<u8> bytes) { message.buffers.copy_from_user(bytes); },
                      .flags = flags | (socket.options.cork != 0 ? MSG_MORE : 0),
                      .sender = credentials_of(call)};
    if (before == 0) {
        outgoing.ancillary = read_control(call, message, socket);
    }
    if (message.name != 0 && message.name_length != 0 && kind.type == SOCK_DGRAM) {
        outgoing.destination =
            read_address(call, socket, message.name, static_cast<int>(message.name_length), AddressUse::send);
    } else if (message.name != 0 && message.name_length != 0) {
        // Only a Unix stream minds an address, and it minds any.
        require(message.name_length <= sizeof(sockaddr_storage), EINVAL);
        require(call.memory.prepare(message.name, 1, Access::read) == 1, EFAULT);
        outgoing.destination = socket.is_stream() ? std::optional(SocketAddress{}) : std::nullopt;
    }
    const int error = send_packets(call, socket, outgoing);
    charge_copy(call, call.progress - before);
    if (socket.asks_for_push()) {
        push_later(call, socket);
    }
    if (error == EAGAIN && patience.may_wait() && (call.progress == 0 || !call.is_interrupted())) {
        return patience.block(call);
    }
    if (error == EPIPE && call.progress == 0 && socket.is_stream() && (flags & MSG_NOSIGNAL) == 0) {
        raise_broken_pipe(call);
    }
    require(error == 0 || call.progress != 0, error);
    return call.progress;
}

void store_results(Call& call, const Message& message, Incoming& received) {
    if (message.name != 0) {
        const SocketAddress* source = received.source.get();
        const bool is_unnamed = source != nullptr && source->family == AF_UNIX && source->name.empty();
        store_address(call, is_unnamed ? nullptr : source, message.name,
                      message.header != 0 ? address_of(call, message.header, Member::name_length)
                                          : message.name_length);
    }
    if (message.header != 0) {
        const u64 length = store_control(call, message, received);
        call.writer()
            .word(length)
            .integer(sizeof(i32), received.result_flags | (received.flags & MSG_CMSG_CLOEXEC))
            .store(address_of(call, message.header, Member::control_length));
    }
}

Result receive_message(Call& call, Message message, int flags) {
    Socket& socket = socket_argument(call);
    charge_socket_work(call, socket.kind(), SocketWork::receive);
    const SocketPatience patience(call, socket, socket.options.receive_timeout, flags);
    const u64 before = call.progress;
    message.buffers.skip(before);
    Incoming request{.room = message.buffers.remaining(),
                     .drain = [&](std::span<const u8> bytes) { message.buffers.copy_to_user(bytes); },
                     .flags = flags | (patience.never_waits() ? MSG_DONTWAIT : 0),
                     .length = before};
    bool is_finished = true;
    try {
        is_finished = socket.receive(request);
    } catch (const SystemCallError& failure) {
        require(request.length != 0, failure.number);
    }
    const bool waits = !is_finished && patience.may_wait() && (request.length == 0 || !call.is_interrupted());
    if (waits) {
        call.wait_on(socket.waiters_for(POLLIN));
        // A peek starts again from the first byte.
        call.progress = (flags & MSG_PEEK) != 0 ? 0 : request.length;
    } else {
        require(is_finished || request.length != 0, EAGAIN);
        store_results(call, message, request);
    }
    charge_copy(call, request.length - before);
    return waits ? patience.block(call) : request.length;
}

/// Moves the messages of sendmmsg or recvmmsg. `move` gets the flags to add, and `is_last` is asked after
/// each.
template <typename Move, typename IsLast>
Result move_messages(Call& call, const Move& move, const IsLast& is_last) {
    u64& done = static_cast<SocketWait&>(*call.state).messages_done;
    const u64 count = std::min<u64>(static_cast<u32>(call[2]), IOV_MAX);
    try {
        for (bool stops = false; done < count && !stops; stops = is_last()) {
            const u64 header = call[1] + done * address_of(call, 0, Member::end);
            const Result length =
                move(read_header(call, header), done != 0 && call.is_interrupted() ? MSG_DONTWAIT : 0);
            if (!length) {
                return length;
            }
            call.writer().integer(sizeof(u32), *length).store(address_of(call, header, Member::length));
            call.progress = 0;
            ++done;
        }
    } catch (const SystemCallError& failure) {
        require(done != 0, failure.number);
    }
    return done;
}

UserBuffers single_buffer(Call& call) {
    socket_argument(call);
    return UserBuffers::single(call.memory, call[1], static_cast<i64>(std::min(call[2], max_transfer_size)));
}

Result sendto(Call& call) {
    return send_message(call, {single_buffer(call), call[4], static_cast<u32>(call[5])}, call.integer(3));
}

Result send(Call& call) {
    return write_socket(call, single_buffer(call), call.integer(3));
}

Result sendmsg(Call& call) {
    socket_argument(call);
    return send_message(call, read_header(call, call[1]), call.integer(2));
}

Result sendmmsg(Call& call) {
    socket_argument(call);
    const auto move = [&](Message message, int flags) {
        return send_message(call, std::move(message), call.integer(3) | flags);
    };
    return move_messages(call, move, [] { return false; });
}

Result recvfrom(Call& call) {
    return receive_message(call, {single_buffer(call), call[4], call[5]}, call.integer(3));
}

Result recv(Call& call) {
    return read_socket(call, single_buffer(call), call.integer(3));
}

Result recvmsg(Call& call) {
    socket_argument(call);
    return receive_message(call, read_header(call, call[1]), call.integer(2));
}

Result recvmmsg(Call& call) {
    socket_argument(call);
    auto& wait = static_cast<SocketWait&>(*call.state);
    if (!wait.last_message_at && call[4] != 0) {
        wait.last_message_at = call.deadline_from(4, TimeUnit::nanosecond);
    }
    const auto move = [&](Message message, int flags) {
        const bool has_enough = wait.messages_done != 0 && (call.integer(3) & MSG_WAITFORONE) != 0;
        return receive_message(call, std::move(message),
                               call.integer(3) | flags | (has_enough ? MSG_DONTWAIT : 0));
    };
    // As in Linux, the timeout is looked at only after a message.
    const auto is_last = [&] {
        if (!wait.last_message_at) {
            return false;
        }
        const Nanoseconds left = time_until(*wait.last_message_at, call.cpu.clock());
        StructWriter writer = call.writer();
        call.write_time(writer, left, TimeUnit::nanosecond);
        writer.store(call[4]);
        return left == 0;
    };
    return move_messages(call, move, is_last);
}

constexpr auto rows = std::to_array<SystemCall>({
    {"recv", recv},
    {"recvfrom", recvfrom},
    {"recvmmsg", recvmmsg},
    {"recvmmsg_time64", recvmmsg, TimeWidth::wide},
    {"recvmsg", recvmsg},
    {"send", send},
    {"sendmmsg", sendmmsg},
    {"sendmsg", sendmsg},
    {"sendto", sendto},
});

}  // namespace

Result read_socket(Call& call, UserBuffers buffers, int flags) {
    return receive_message(call, {std::move(buffers)}, flags);
}

Result write_socket(Call& call, UserBuffers buffers, int flags) {
    return send_message(call, {std::move(buffers)}, flags);
}

CallRows socket_message_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
