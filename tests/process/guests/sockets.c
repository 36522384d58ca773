/* Checks sockets. Only the part "isolation" names an address that the program has not bound itself, and that
 * part is for pmusim alone. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "expect.h"

static char buffer[300000];
static volatile int signals[128];

static void count_signal(int number) {
    ++signals[number];
}

static int option(int file, int level, int name) {
    int value = -1;
    getsockopt(file, level, name, &value, &(socklen_t){sizeof value});
    return value;
}

static int set_option(int file, int level, int name, int value) {
    return setsockopt(file, level, name, &value, sizeof value);
}

static int queued(int file, int request) {
    int count = -1;
    ioctl(file, request, &count);
    return count;
}

struct address {
    socklen_t length;
    union {
        struct sockaddr any;
        struct sockaddr_un un;
        struct sockaddr_in in;
        struct sockaddr_in6 in6;
    };
};

static struct address name_of(int file) {
    struct address name = {sizeof name.un};
    getsockname(file, &name.any, &name.length);
    return name;
}

static int connect_to(int file, int target) {
    const struct address name = name_of(target);
    return connect(file, &name.any, name.length);
}

static int send_to(int file, const char* text, int target) {
    const struct address name = name_of(target);
    return sendto(file, text, strlen(text), 0, &name.any, name.length);
}

/* Returns a socket with an abstract name, or with a port of the loopback address. */
static int bound(int family, int type) {
    struct address name = {.any = {family}};
    if (family == AF_INET) {
        name.in.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    } else if (family == AF_INET6) {
        name.in6.sin6_addr = in6addr_loopback;
    }
    const int file = socket(family, type, 0);
    EXPECT(bind(file, &name.any, family == AF_UNIX ? sizeof(sa_family_t) : sizeof name.in6), 0);
    return file;
}

static void connect_pair(int family, int ends[2]) {
    const int listener = bound(family, SOCK_STREAM);
    EXPECT(listen(listener, 1), 0);
    ends[0] = socket(family, SOCK_STREAM, 0);
    EXPECT(connect_to(ends[0], listener), 0);
    ends[1] = accept(listener, NULL, NULL);
    close(listener);
}

static void check_stream(int family) {
    int ends[2];
    connect_pair(family, ends);
    EXPECT(option(ends[1], SOL_SOCKET, SO_TYPE), SOCK_STREAM);
    EXPECT(option(ends[1], SOL_SOCKET, SO_DOMAIN), family);
    EXPECT(events_of(ends[1], 0), POLLOUT);
    FAILS(recv(ends[1], buffer, 1, MSG_DONTWAIT), EAGAIN);
    FAILS(lseek(ends[1], 0, SEEK_SET), ESPIPE);
    EXPECT(write(ends[0], "hello", 5), 5);
    EXPECT(events_of(ends[1], POLLIN), POLLIN | POLLOUT);
    EXPECT(queued(ends[1], FIONREAD), 5);
    EXPECT(recv(ends[1], buffer, 2, MSG_PEEK), 2);
    EXPECT(read(ends[1], buffer, 9), 5);

    const struct timeval brief = {0, 20000};
    EXPECT(setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof brief), 0);
    FAILS(read(ends[1], buffer, 1), EAGAIN);
    EXPECT(setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0}, sizeof brief), 0);

    /* A write that is larger than the buffers waits for the reader. */
    set_option(ends[0], SOL_SOCKET, SO_SNDBUF, 8192);
    EXPECT(option(ends[0], SOL_SOCKET, SO_SNDBUF), 16384);
    const pid_t writer = IN_CHILD(for (int index = 0; index < 300; ++index) buffer[index * 1000] = index;
                                  EXPECT(write(ends[0], buffer, sizeof buffer), sizeof buffer));
    EXPECT(recv(ends[1], buffer, sizeof buffer, MSG_WAITALL), sizeof buffer);
    EXPECT(buffer[1000] + buffer[299000], 1 + 299 % 256);
    EXPECT(status_of(writer), 0);

    EXPECT(shutdown(ends[0], SHUT_WR), 0);
    EXPECT(events_of(ends[1], POLLIN), POLLIN | POLLOUT | POLLRDHUP);
    EXPECT(read(ends[1], buffer, 1), 0);
    signals[SIGPIPE] = 0;
    FAILS(send(ends[0], "x", 1, MSG_NOSIGNAL), EPIPE);
    FAILS(write(ends[0], "x", 1), EPIPE);
    EXPECT(signals[SIGPIPE], 1);

    /* Closing a socket with unread data resets the connection. */
    connect_pair(family, ends);
    EXPECT(write(ends[0], "x", 1), 1);
    events_of(ends[1], POLLIN);
    close(ends[1]);
    EXPECT(events_of(ends[0], POLLIN), POLLIN | POLLOUT | POLLRDHUP | POLLERR | POLLHUP);
    FAILS(read(ends[0], buffer, 1), ECONNRESET);
    EXPECT(read(ends[0], buffer, 1), 0);

    /* A socket that is never read takes only so much. */
    connect_pair(family, ends);
    long sent = 0;
    for (long length; sent < 1 << 26 && (length = send(ends[0], buffer, 60000, MSG_DONTWAIT)) > 0;) {
        sent += length;
    }
    EXPECT(errno, EAGAIN);
    EXPECT(sent > 60000 && sent < 1 << 26, 1);
    close(ends[0]);
    close(ends[1]);
}

static void check_inet(int family) {
    check_stream(family);
    const int server = bound(family, SOCK_STREAM);
    const struct address name = name_of(server);
    EXPECT(name.length, family == AF_INET ? sizeof name.in : sizeof name.in6);
    const int client = socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0);
    EXPECT(events_of(client, 0), POLLOUT | POLLHUP);
    FAILS(read(client, buffer, 1), ENOTCONN);
    FAILS(bind(client, &name.any, name.length), EADDRINUSE);
    FAILS(accept(server, NULL, NULL), EINVAL);
    FAILS(connect_to(socket(family, SOCK_STREAM, 0), server), ECONNREFUSED);
    const int refused = socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0);
    FAILS(connect_to(refused, server), EINPROGRESS);
    EXPECT(events_of(refused, POLLOUT) & POLLERR, POLLERR);
    EXPECT(option(refused, SOL_SOCKET, SO_ERROR), ECONNREFUSED);

    EXPECT(listen(server, 5), 0);
    EXPECT(option(server, SOL_SOCKET, SO_ACCEPTCONN), 1);
    FAILS(connect_to(client, server), EINPROGRESS);
    EXPECT(events_of(client, POLLOUT), POLLOUT);
    EXPECT(connect_to(client, server), 0);
    FAILS(connect_to(client, server), EISCONN);
    struct address peer = {sizeof peer.un};
    const int served = accept4(server, &peer.any, &peer.length, SOCK_CLOEXEC);
    EXPECT(fcntl(served, F_GETFD), FD_CLOEXEC);
    const struct address own = name_of(client);
    EXPECT(memcmp(&peer.any, &own.any, own.length), 0);
    EXPECT(set_option(served, IPPROTO_TCP, TCP_NODELAY, 7), 0);
    EXPECT(option(served, IPPROTO_TCP, TCP_NODELAY), 1);

    EXPECT(send(client, "held", 4, MSG_MORE), 4);
    EXPECT(read(served, buffer, 9), 4);

    EXPECT(send(client, "abc", 3, MSG_OOB), 3);
    EXPECT(events_of(served, POLLPRI), POLLIN | POLLOUT | POLLPRI);
    EXPECT(recv(served, buffer, 9, MSG_OOB), 1);
    EXPECT(buffer[0], 'c');
    EXPECT(read(served, buffer, 9), 2);
    EXPECT(sockatmark(served), 1);
    EXPECT(write(client, "d", 1), 1);
    EXPECT(read(served, buffer, 9), 1);

    /* The first write to a closed peer succeeds, and brings the reset. */
    close(served);
    EXPECT(events_of(client, POLLIN), POLLIN | POLLOUT | POLLRDHUP);
    EXPECT(write(client, "x", 1), 1);
    events_of(client, POLLERR);
    FAILS(send(client, "x", 1, MSG_NOSIGNAL), EPIPE);

    const int first = bound(family, SOCK_DGRAM), second = bound(family, SOCK_DGRAM);
    const int third = bound(family, SOCK_DGRAM);
    FAILS(write(first, "x", 1), EDESTADDRREQ);
    EXPECT(send_to(first, "datagram", second), 8);
    EXPECT(recvfrom(second, buffer, 4, MSG_TRUNC, &peer.any, &peer.length), 8);
    EXPECT(peer.in.sin_port, name_of(first).in.sin_port);
    EXPECT(connect_to(second, third) + connect_to(first, second), 0);
    EXPECT(send(second, "a", 1, MSG_MORE) + send(second, "bc", 2, 0), 3);
    EXPECT(read(third, buffer, 9) + memcmp(buffer, "abc", 3), 3);
    FAILS(write(first, buffer, 65530), EMSGSIZE);
    EXPECT(write(first, "x", 1), 1);
    FAILS(read(first, buffer, 1), ECONNREFUSED);
}

static void ipv4(void) {
    check_inet(AF_INET);
}

static void ipv6(void) {
    check_inet(AF_INET6);
    const int server = socket(AF_INET6, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    struct address name = {sizeof name.in6, .any = {AF_INET6}};
    inet_pton(AF_INET6, "::ffff:127.0.0.1", &name.in6.sin6_addr);
    EXPECT(bind(server, &name.any, name.length) + listen(server, 1), 0);
    const struct sockaddr_in target = {AF_INET, name_of(server).in6.sin6_port, {htonl(INADDR_LOOPBACK)}};
    EXPECT(connect(client, (const struct sockaddr*)&target, sizeof target), 0);
    EXPECT(accept(server, &name.any, &name.length) >= 0, 1);
    EXPECT(IN6_IS_ADDR_V4MAPPED(&name.in6.sin6_addr), 1);
}

static void unix_names(void) {
    check_stream(AF_UNIX);
    const struct sockaddr_un path = {AF_UNIX, "socket"};
    const int server = socket(AF_UNIX, SOCK_SEQPACKET, 0),
              client = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
    FAILS(connect(client, (const void*)&path, sizeof path), ENOENT);
    FAILS(listen(server, 0), EINVAL);
    umask(027);
    EXPECT(bind(server, (const void*)&path, sizeof path), 0);
    FAILS(bind(client, (const void*)&path, sizeof path), EADDRINUSE);
    struct stat status;
    EXPECT(stat("socket", &status) + status.st_mode, S_IFSOCK | 0750);
    EXPECT(name_of(server).length, offsetof(struct sockaddr_un, sun_path) + sizeof "socket");
    FAILS(connect_to(client, server), ECONNREFUSED);
    EXPECT(listen(server, 0), 0);
    FAILS(connect_to(socket(AF_UNIX, SOCK_STREAM, 0), server), EPROTOTYPE);
    EXPECT(connect_to(client, server), 0);
    FAILS(connect_to(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0), server), EAGAIN);
    const pid_t late = IN_CHILD(EXPECT(connect_to(socket(AF_UNIX, SOCK_SEQPACKET, 0), server), 0));
    usleep(2000);
    const int served = accept(server, NULL, NULL);
    struct ucred peer;
    EXPECT(getsockopt(accept(server, NULL, NULL), SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}),
           0);
    EXPECT(peer.pid, late);
    EXPECT(status_of(late), 0);
    EXPECT(write(client, "one", 3) + write(client, "three", 5), 8);
    EXPECT(read(served, buffer, 2), 2);
    EXPECT(read(served, buffer, 9), 5);
    close(server);
    FAILS(connect(socket(AF_UNIX, SOCK_SEQPACKET, 0), (const void*)&path, sizeof path), ECONNREFUSED);
    EXPECT(unlink("socket"), 0);

    const int sender = bound(AF_UNIX, SOCK_DGRAM), receiver = bound(AF_UNIX, SOCK_DGRAM);
    EXPECT(name_of(sender).length, sizeof(sa_family_t) + 6);
    EXPECT(send_to(sender, "a", receiver) + send_to(sender, "", receiver) + send_to(sender, "bc", receiver),
           3);
    struct iovec place = {buffer, 9};
    struct mmsghdr messages[4] = {[0 ... 3] = {{.msg_iov = &place, .msg_iovlen = 1}}};
    EXPECT(recvmmsg(receiver, messages, 4, MSG_WAITFORONE, NULL), 3);
    EXPECT(messages[0].msg_len * 100 + messages[1].msg_len * 10 + messages[2].msg_len, 102);
    EXPECT(connect_to(sender, receiver), 0);
    const pid_t flood =
        IN_CHILD(for (int round = 0; round < 150; ++round) EXPECT(sendmmsg(sender, messages, 4, 0), 4));
    long total = 0;
    for (int count = 0; count < 600; ++count) {
        total += read(receiver, buffer, 20);
    }
    EXPECT(total + status_of(flood), 600 * 9);
    close(receiver);
    FAILS(write(sender, "x", 1), ECONNREFUSED);
    FAILS(write(sender, "x", 1), ENOTCONN);
}

static int send_file(int through, int file) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    return sendmsg(through, &(struct msghdr){NULL, 0, &(struct iovec){"f", 1}, 1, &control, sizeof control},
                   0);
}

static void ancillary(void) {
    int ends[2], pipe_ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) + pipe(pipe_ends), 0);
    EXPECT(set_option(ends[1], SOL_SOCKET, SO_PASSCRED, 1), 0);
    FAILS(send_file(ends[0], 999), EBADF);
    EXPECT(send_file(ends[0], pipe_ends[1]) + send_file(ends[0], pipe_ends[1]), 2);
    close(pipe_ends[1]);
    long control[32];
    struct msghdr message = {NULL, 0, &(struct iovec){buffer, 9}, 1, control, sizeof control};
    EXPECT(recvmsg(ends[1], &message, 0), 1);
    EXPECT(message.msg_controllen, CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(int)));
    struct cmsghdr* header = CMSG_FIRSTHDR(&message);
    EXPECT(header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_CREDENTIALS, 1);
    EXPECT(((struct ucred*)CMSG_DATA(header))->pid, getpid());
    const int passed = *(int*)CMSG_DATA(CMSG_NXTHDR(&message, header));
    EXPECT(write(passed, "x", 1) + close(passed) + read(pipe_ends[0], buffer, 1), 2);
    EXPECT(events_of(pipe_ends[0], 0), 0);
    message.msg_controllen = 0;
    EXPECT(recvmsg(ends[1], &message, 0), 1);
    EXPECT(message.msg_flags, MSG_CTRUNC);
    EXPECT(events_of(pipe_ends[0], POLLHUP), POLLHUP);

    /* A socket that is in its own queue is closed with its last descriptor, and so is all else in that queue.
     */
    EXPECT(pipe(pipe_ends) + send_file(ends[0], ends[1]) + send_file(ends[0], pipe_ends[1]), 2);
    close(pipe_ends[1]);
    close(ends[1]);
    close(ends[0]);
    EXPECT(events_of(pipe_ends[0], POLLHUP), POLLHUP);
}

static void readiness(void) {
    int ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    const int set = epoll_create1(0);
    struct epoll_event event = {EPOLLIN | EPOLLET};
    EXPECT(epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event), 0);
    signal(SIGIO, count_signal);
    EXPECT(fcntl(ends[0], F_SETOWN, getpid()) + ioctl(ends[0], FIOASYNC, &(int){1}), 0);
    EXPECT(write(ends[1], "x", 1), 1);
    EXPECT(signals[SIGIO], 1);
    EXPECT(epoll_wait(set, &event, 1, 0), 1);
    /* Room to write is no edge for a reader. */
    EXPECT(write(ends[0], "x", 1) + read(ends[1], buffer, 1), 2);
    EXPECT(epoll_wait(set, &event, 1, 0), 0);
    struct pollfd request = {ends[0], POLLRDNORM | POLLWRNORM | POLLWRBAND};
    EXPECT(poll(&request, 1, 0) * request.revents, request.events);

    const int file = open(".", O_TMPFILE | O_RDWR, 0600);
    EXPECT(ftruncate(file, sizeof buffer) + socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    const pid_t sender = IN_CHILD(EXPECT(sendfile(ends[0], file, NULL, sizeof buffer), sizeof buffer));
    EXPECT(recv(ends[1], buffer, sizeof buffer, MSG_WAITALL) + status_of(sender), sizeof buffer);
    FAILS(listen(file, 1), ENOTSOCK);
#ifdef SYS_socketcall
    EXPECT(syscall(SYS_socketcall, 9, (long[]){ends[0], (long)"ab", 2, 0}), 2);
    EXPECT(read(ends[1], buffer, 9), 2);
#endif
}

static void isolation(void) {
    struct sockaddr_in outside = {AF_INET, htons(80)};
    inet_pton(AF_INET, "192.0.2.1", &outside.sin_addr);
    FAILS(connect(socket(AF_INET, SOCK_STREAM, 0), (void*)&outside, sizeof outside), ENETUNREACH);
    FAILS(sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0, (void*)&outside, sizeof outside), ENETUNREACH);
    FAILS(bind(socket(AF_INET, SOCK_STREAM, 0), (void*)&outside, sizeof outside), EADDRNOTAVAIL);
    FAILS(socket(AF_NETLINK, SOCK_RAW, 0), EAFNOSUPPORT);
    FAILS(socket(AF_INET, SOCK_RAW, IPPROTO_ICMP), EPERM);
    EXPECT(if_nametoindex("lo"), 1);
    EXPECT(if_nametoindex("eth0"), 0);
}

int main(int count, char** arguments) {
    signal(SIGPIPE, count_signal);
    const struct part parts[] = {PART(unix_names), PART(ancillary), PART(readiness),
                                 PART(ipv4),       PART(ipv6),      PART(isolation)};
    return run_parts(parts, arguments + 1);
}
