/* Named pipes between processes. With an argument, it waits for the host in the way that this names. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "show.h"

static char buffer[300000];

static int events_of(int descriptor, int timeout) {
    struct pollfd request = {descriptor, POLLIN | POLLOUT, 0};
    poll(&request, 1, timeout);
    return request.revents;
}

static long drain(int descriptor) {
    long total = 0;
    for (long length = 0; (length = read(descriptor, buffer, sizeof buffer)) > 0;) {
        total += length;
    }
    close(descriptor);
    return total;
}

/* The delays decide which end is opened first. */
static long transfer(int reader_delay, int writer_delay, long length) {
    if (fork() == 0) {
        usleep(writer_delay);
        const int writer = open("pipe", O_WRONLY);
        usleep(1000);
        _exit(write(writer, buffer, length) != length);
    }
    usleep(reader_delay);
    const long total = drain(open("pipe", O_RDONLY));
    int status = 0;
    wait(&status);
    return status == 0 ? total : -2;
}

static void do_nothing(int signal) {
    (void)signal;
}

static void interrupt_soon(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    ualarm(30000, 30000);
}

static void between_guests(void) {
    struct stat status;
    SHOW(mkfifo("pipe", 0600));
    SHOW(mkfifo("pipe", 0600));
    SHOW(stat("pipe", &status) == 0 && S_ISFIFO(status.st_mode));
    SHOW(transfer(0, 20000, sizeof buffer));
    SHOW(transfer(20000, 0, sizeof buffer));
    SHOW(transfer(0, 0, 0));

    SHOW(open("pipe", O_WRONLY | O_NONBLOCK));
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    SHOW(read(reader, buffer, 1));
    const int writer = open("pipe", O_WRONLY);
    SHOW(fcntl(writer, F_GETFL) & O_NONBLOCK);
    SHOW(read(reader, buffer, 1));
    SHOW(lseek(reader, 0, SEEK_SET));
    SHOW(events_of(reader, 5));
    const int set = epoll_create1(0);
    struct epoll_event event = {EPOLLIN | EPOLLET};
    SHOW(epoll_ctl(set, EPOLL_CTL_ADD, reader, &event));
    SHOW(epoll_wait(set, &event, 1, 0));
    SHOW(write(writer, "ab", 2));
    SHOW(epoll_wait(set, &event, 1, 0));
    SHOW(epoll_wait(set, &event, 1, 0));
    SHOW(read(writer, buffer, 1));
    close(writer);
    SHOW(events_of(reader, 0));
    SHOW(drain(reader));

    const int both = open("pipe", O_RDWR);
    const int orphan = open("pipe", O_WRONLY);
    close(both);
    signal(SIGPIPE, SIG_IGN);
    SHOW(write(orphan, "a", 1));
    close(orphan);

    interrupt_soon();
    const int to_read = open("pipe", O_RDONLY);
    SHOW(to_read);
    const int to_write = open("pipe", O_WRONLY);
    SHOW(to_write);
    ualarm(0, 0);
    SHOW(unlink("pipe"));
}

static void* read_input(void* unused) {
    drain(STDIN_FILENO);
    return unused;
}

int main(int argc, char** argv) {
    const char* action = argc > 1 ? argv[1] : "";
    setbuf(stdout, NULL);
    if (argc == 1) {
        between_guests();
    } else if (strcmp(action, "read") == 0) {
        puts("waiting");
        SHOW(drain(argc > 2 ? open(argv[2], O_RDONLY) : STDIN_FILENO));
    } else if (strcmp(action, "write") == 0) {
        SHOW(write(argc > 2 ? open(argv[2], O_WRONLY) : STDOUT_FILENO, buffer, sizeof buffer));
    } else if (strcmp(action, "meanwhile") == 0) {
        SHOW(events_of(STDIN_FILENO, 20) & POLLIN);
        interrupt_soon();
        SHOW(read(STDIN_FILENO, buffer, 1));
        ualarm(0, 0);
        pthread_t thread;
        pthread_create(&thread, NULL, read_input, NULL);
        SHOW(usleep(20000));
    }
    return 0;
}
