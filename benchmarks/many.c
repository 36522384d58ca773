/* Jobs that use many of something: `many JOB COUNT`. The time of each should grow no faster than its count.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { page = 4096 };

static long count;
static pthread_barrier_t barrier;

static void must(int succeeded) {
    if (!succeeded) {
        perror("many");
        exit(1);
    }
}

static int scratch_file(long size) {
    const int file = open("many.data", O_RDWR | O_CREAT, 0600);
    must(unlink("many.data") == 0 && ftruncate(file, size) == 0);
    return file;
}

/* Neighbours have different rights, so that they do not merge. */
static void mappings(void) {
    for (long index = 0; index < count; ++index) {
        const int rights = index % 2 == 0 ? PROT_READ : PROT_READ | PROT_WRITE;
        must(mmap(NULL, page, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    }
    const int maps = open("/proc/self/maps", O_RDONLY);
    for (char text[page]; read(maps, text, sizeof text) > 0;) {
    }
}

static void msyncs(void) {
    char* pages = mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_SHARED, scratch_file(count * page), 0);
    for (long index = 0; index < count; ++index) {
        pages[index * page] = 1;
        must(msync(pages, count * page, MS_ASYNC) == 0);
    }
}

static void descriptors(void) {
    const int set = epoll_create1(0);
    for (long index = 0; index < count; ++index) {
        char path[40];
        char target[40];
        struct epoll_event event = {EPOLLIN, {.fd = eventfd(0, 0)}};
        sprintf(path, "/proc/self/fd/%d", event.data.fd);
        must(epoll_ctl(set, EPOLL_CTL_ADD, event.data.fd, &event) == 0 && readlink(path, target, 40) > 0);
    }
    for (long index = 0; index < 5 * count; ++index) {
        uint64_t value = 1;
        struct epoll_event event;
        write(set + 1 + index % count, &value, sizeof value);
        must(epoll_wait(set, &event, 1, -1) == 1 && read(event.data.fd, &value, sizeof value) > 0);
    }
}

static void do_nothing(int signal) {
    (void)signal;
}

/* Their signals queue up while they are blocked. */
static void timers(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGRTMIN, do_nothing);
    for (long index = 0; index < count; ++index) {
        timer_t timer;
        struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
        must(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
        for (int seconds = 5; seconds > 0; --seconds) {
            timer_settime(timer, 0, &(struct itimerspec){{100, 0}, {seconds, 0}}, NULL);
        }
    }
    sleep(2);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static void* meet(void* unused) {
    for (int round = 0; round < 5; ++round) {
        usleep(1000);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void threads(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 * page);
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (long index = 0; index < count; ++index) {
        pthread_t thread;
        must(pthread_create(&thread, &attributes, meet, NULL) == 0);
    }
    meet(NULL);
}

/* They queue for one record lock. */
static void children(void) {
    const int file = scratch_file(0);
    must(lockf(file, F_LOCK, 0) == 0);
    for (long index = 0; index < count; ++index) {
        const pid_t child = fork();
        must(child >= 0);
        if (child == 0) {
            _exit(lockf(file, F_LOCK, 0));
        }
    }
    close(file);
    while (wait(NULL) > 0) {
    }
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } jobs[] = {{"mappings", mappings}, {"msyncs", msyncs},   {"descriptors", descriptors},
                {"timers", timers},     {"threads", threads}, {"children", children}};
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){4096, 4096});
    for (unsigned index = 0; argc == 3 && index < sizeof jobs / sizeof *jobs; ++index) {
        if (strcmp(argv[1], jobs[index].name) == 0) {
            count = atol(argv[2]);
            jobs[index].run();
            return 0;
        }
    }
    fputs("usage: many JOB COUNT\n", stderr);
    return 2;
}
