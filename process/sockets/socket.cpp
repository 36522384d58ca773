#include "process/sockets/socket.hpp"

#include <algorithm>
#include <bit>
#include <csignal>
#include <iterator>

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <poll.h>

#include "base/translation.hpp"
#include "process/common/system_call_error.hpp"

namespace pmusim::process {
namespace {

/// Returns the memory that a 64-bit kernel takes for a packet: an sk_buff, and a buffer that ends with an
/// skb_shared_info. A small buffer comes from a slab, and a large one from whole pages.
u64 footprint_of(u64 length) {
    constexpr u64 sk_buff_size = 256;
    constexpr u64 shared_info_size = 320;
    const u64 size = length + shared_info_size;
    return sk_buff_size + (size <= page_size ? std::bit_ceil(size) : align_up(size, page_size));
}

/// SCM_CREDENTIALS gives these ids for a packet that was sent without any.
constexpr Credentials nobody = {0, 65534, 65534};

}  // namespace

Socket::PassedFiles::PassedFiles(Network& owner, std::vector<std::shared_ptr<OpenFile>> passed)
    : network(owner), files(std::move(passed)) {
    network.begin_flight(files);
}

Socket::Socket(Network& network, Kind kind)
    : network_(network),
      local_(std::make_shared<const SocketAddress>(
          SocketAddress{.family = kind.family, .ip = IpAddress::any(kind.family == AF_INET)})),
      kind_(kind),
      inode_(network.next_inode()),
      flags_(O_RDWR) {}

std::shared_ptr<Socket> Socket::accept() {
    require(kind_.type != SOCK_DGRAM, EOPNOTSUPP);
    require(is_listening(), EINVAL);
    if (accept_queue_.empty()) {
        require(!receive_is_shut_ || (flags_ & O_NONBLOCK) != 0, EINVAL);
        return nullptr;
    }
    std::shared_ptr<Socket> connection = std::move(accept_queue_.front());
    accept_queue_.pop_front();
    queue_has_shrunk();
    return connection;
}

Socket::Packet Socket::make_packet(Outgoing& message, u64 length) {
    Packet packet{.bytes = std::vector<u8>(length),
                  .footprint = footprint_of(length),
                  .is_urgent = (message.flags & MSG_OOB) != 0 && message.length == 1,
                  .source = local_,
                  .sender = weak_from_this()};
    message.fill(packet.bytes);
    message.length -= length;
    return packet;
}

u64 Socket::next_piece(const Outgoing& message, u64 most) {
    return std::min(most, message.length - ((message.flags & MSG_OOB) != 0 && message.length > 1 ? 1 : 0));
}

void Socket::end_urgent_mark() {
    if (std::exchange(has_urgent_mark_, false)) {
        const auto mark = std::ranges::find(queue_.rbegin(), queue_.rend(), true, &Packet::is_urgent);
        mark->is_urgent = false;
        // A byte that was read out of band does not return to the stream.
        if (!urgent_byte_) {
            mark->consumed = 1;
            --queued_bytes_;
        }
    }
}

void Socket::deliver(Socket& target, Packet packet) {
    constexpr u64 longest_merged_packet = bit(16);
    target.queued_bytes_ += packet.bytes.size();
    if (packet.is_urgent) {
        target.end_urgent_mark();
        target.has_urgent_mark_ = true;
        target.urgent_byte_ = packet.bytes.front();
        target.signal_owner(POLL_PRI);
    }
    // TCP joins small segments, so that they take no more memory than their bytes.
    Packet* last = target.queue_.empty() ? nullptr : &target.queue_.back();
    if (target.kind_.protocol == IPPROTO_TCP && last != nullptr && !last->is_urgent && !packet.is_urgent &&
        last->bytes.size() + packet.bytes.size() <= longest_merged_packet) {
        last->bytes.insert(last->bytes.end(), packet.bytes.begin(), packet.bytes.end());
    } else {
        target.queued_footprint_ += packet.footprint;
        target.queue_.push_back(std::move(packet));
    }
    target.announce(POLL_IN);
}

void Socket::free_first_packet() {
    // The packet leaves the queue before it is destroyed, since that can close sockets.
    const Packet packet = std::move(queue_.front());
    queue_.pop_front();
    queued_bytes_ -= packet.bytes.size() - packet.consumed;
    queued_footprint_ -= packet.footprint;
    if (packet.is_urgent) {
        has_urgent_mark_ = false;
        urgent_byte_.reset();
    }
    if (const std::shared_ptr<Socket> sender = packet.sender.lock()) {
        sender->packet_was_freed(packet);
    }
}

void Socket::drop_queues() {
    while (!queue_.empty()) {
        free_first_packet();
    }
    std::exchange(accept_queue_, {}).clear();
}

std::vector<u64> Socket::queued_sockets() const {
    std::vector<u64> inodes;
    for (const Packet& packet : queue_) {
        for (u64 index = 0; packet.passed && index < packet.passed->files.size(); ++index) {
            if (const auto* socket = dynamic_cast<const Socket*>(packet.passed->files[index].get())) {
                inodes.push_back(socket->inode_);
            }
        }
    }
    for (const std::shared_ptr<Socket>& connection : accept_queue_) {
        std::ranges::copy(connection->queued_sockets(), std::back_inserter(inodes));
    }
    return inodes;
}

void Socket::throw_pending_error() {
    const int error = take_error();
    require(error == 0, error);
}

void Socket::describe(Packet& packet, Incoming& request) const {
    request.source = packet.source;
    if (options.pass_credentials != 0 && kind_.family == AF_UNIX) {
        request.ancillary.credentials = packet.credentials.value_or(nobody);
    }
    if (packet.passed) {
        request.ancillary.files = packet.passed->files;
        if ((request.flags & MSG_PEEK) == 0) {
            packet.passed.reset();
        }
    }
}

bool Socket::receive(Incoming& request) {
    check_can_receive();
    if ((request.flags & MSG_ERRQUEUE) != 0 && kind_.family != AF_UNIX) {
        throw SystemCallError(EAGAIN);
    }
    if ((request.flags & MSG_OOB) != 0 && kind_.protocol != IPPROTO_UDP) {
        return receive_urgent(request);
    }
    return is_stream() ? receive_stream(request) : receive_datagram(request);
}

bool Socket::receive_urgent(Incoming& request) {
    require(is_stream(), EOPNOTSUPP);
    require(urgent_byte_ && options.urgent_inline == 0, EINVAL);
    request.length = std::min<u64>(request.room, 1);
    request.drain(std::span(&*urgent_byte_, request.length));
    request.result_flags = MSG_OOB | (request.length == 0 ? MSG_TRUNC : 0);
    if ((request.flags & MSG_PEEK) == 0) {
        urgent_byte_.reset();
    }
    return true;
}

bool Socket::receive_datagram(Incoming& request) {
    throw_pending_error();
    if (queue_.empty()) {
        return receive_is_shut_ && (kind_.type == SOCK_SEQPACKET || (request.flags & MSG_DONTWAIT) == 0);
    }
    describe(queue_.front(), request);
    const std::vector<u8> bytes = queue_.front().bytes;
    if ((request.flags & MSG_PEEK) == 0) {
        free_first_packet();
        queue_has_shrunk();
    }
    const u64 length = std::min<u64>(request.room, bytes.size());
    request.drain(std::span(bytes).first(length));
    request.length = (request.flags & MSG_TRUNC) != 0 ? bytes.size() : length;
    request.result_flags = length < bytes.size() ? MSG_TRUNC : 0;
    return true;
}

bool Socket::copy_stream(Incoming& request) {
    const bool peeks = (request.flags & MSG_PEEK) != 0;
    const bool discards = (request.flags & MSG_TRUNC) != 0 && kind_.protocol == IPPROTO_TCP;
    for (u64 index = 0; index < queue_.size() && request.room != 0; index += peeks ? 1 : 0) {
        Packet& packet = queue_[index];
        const std::optional<Credentials>& writer = request.ancillary.credentials;
        const bool has_other_writer = writer && *writer != packet.credentials.value_or(nobody);
        if (request.length != 0 && (packet.is_urgent || has_other_writer)) {
            return true;
        }
        const bool is_skipped = packet.is_urgent && options.urgent_inline == 0;
        const u64 length = is_skipped ? 0 : std::min(request.room, packet.bytes.size() - packet.consumed);
        if (!discards) {
            request.drain(std::span(packet.bytes).subspan(packet.consumed, length));
        }
        request.room -= length;
        request.length += length;
        describe(packet, request);
        if (!peeks) {
            packet.consumed += length;
            queued_bytes_ -= length;
            if (is_skipped || packet.consumed == packet.bytes.size()) {
                free_first_packet();
            }
            queue_has_shrunk();
        }
        if (!request.ancillary.files.empty()) {
            return true;
        }
    }
    return false;
}

bool Socket::receive_stream(Incoming& request) {
    const u64 whole = request.length + request.room;
    const bool wants_all = (request.flags & MSG_WAITALL) != 0;
    const u64 target = wants_all ? whole : std::min<u64>(whole, options.receive_low_water);
    if (copy_stream(request) || (request.length >= std::max<u64>(target, 1)) ||
        (whole == 0 && !queue_.empty())) {
        return true;
    }
    if (request.length == 0 && !hides_error_from_reader()) {
        throw_pending_error();
    }
    return receive_is_shut_ || error_ != 0;
}

u64 Socket::read(std::span<u8> bytes) {
    return read_with(bytes, 0);
}

u64 Socket::peek(std::span<u8> bytes) {
    return read_with(bytes, MSG_PEEK);
}

u64 Socket::read_with(std::span<u8> bytes, int flags) {
    auto next = bytes.begin();
    Incoming request{.room = bytes.size(),
                     .drain = [&](std::span<const u8> part) { next = std::ranges::copy(part, next).out; },
                     .flags = flags | MSG_DONTWAIT};
    require(receive(request) || request.length != 0, EAGAIN);
    return request.length;
}

u64 Socket::write(std::span<const u8> bytes) {
    Outgoing message{.length = bytes.size()};
    message.fill = [&](std::span<u8> part) {
        std::ranges::copy(bytes.last(message.length).first(part.size()), part.begin());
    };
    require(send(message).has_value(), EAGAIN);
    while (message.length != 0 && room_to_send() != 0) {
        send(message);
    }
    return bytes.size() - message.length;
}

int Socket::common_readiness() const {
    const u64 in_stream = queued_bytes_ - (has_urgent_mark_ && options.urgent_inline == 0 ? 1 : 0);
    const bool has_data = kind_.protocol == IPPROTO_TCP
                              ? in_stream >= static_cast<u64>(options.receive_low_water)
                              : !queue_.empty();
    return (has_data || !accept_queue_.empty() || receive_is_shut_ ? poll_readable : 0) |
           (urgent_byte_ ? POLLPRI : 0) | (receive_is_shut_ ? POLLRDHUP : 0) |
           (receive_is_shut_ && send_is_shut_ ? POLLHUP : 0) | (error_ != 0 ? POLLERR : 0);
}

struct stat Socket::status() const {
    return status_of_own_file(S_IFSOCK | ACCESSPERMS, inode_);
}

std::string Socket::name() const {
    return fmt::format("socket:[{}]", inode_);
}

void Socket::set_flags(int flags) {
    flags_ = O_RDWR | (flags & (O_NONBLOCK | O_ASYNC | O_APPEND));
}

std::optional<u64> Socket::bytes_to_read() const {
    require(!is_listening(), EINVAL);
    return kind_.type != SOCK_DGRAM || queue_.empty() ? queued_bytes_ : queue_.front().bytes.size();
}

}  // namespace pmusim::process
