/* Files that one task waits on and another makes ready. */
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "show.h"

enum { page_size = 4096, millisecond = 1000000 };

static int counter;

static void* count_later(void* unused) {
    usleep(2000);
    eventfd_write(counter, 2);
    return unused;
}

static void count_soon(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, count_later, NULL);
    pthread_detach(thread);
}

static long long take(int file) {
    uint64_t value = 0;
    return read(file, &value, sizeof value) < 0 ? -1 : (long long)value;
}

static int watch(int set, int operation, int file, uint32_t events) {
    return epoll_ctl(set, operation, file, &(struct epoll_event){events, {.u64 = 0x100000002}});
}

static void counters(void) {
    counter = eventfd(0, 0);
    count_soon();
    SHOW(take(counter));
    count_soon();
    SHOW(poll(&(struct pollfd){counter, POLLIN}, 1, -1) + take(counter));
    count_soon();
    fd_set set;
    FD_ZERO(&set);
    FD_SET(counter, &set);
    SHOW(select(counter + 1, &set, NULL, NULL, NULL) + take(counter));

    const int semaphore = eventfd(2, EFD_SEMAPHORE | EFD_NONBLOCK);
    SHOW(take(semaphore) + take(semaphore));
    SHOW(take(semaphore));
}

static void sets(void) {
    const int set = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event events[2];
    SHOW(watch(set, EPOLL_CTL_MOD, counter, EPOLLIN));
    SHOW(watch(set, EPOLL_CTL_ADD, counter, EPOLLIN));
    SHOW(watch(set, EPOLL_CTL_ADD, counter, EPOLLIN));
    SHOW(epoll_wait(set, events, 2, 1));
    count_soon();
    SHOW(epoll_wait(set, events, 2, -1));
    printf("%x %llx\n", events[0].events, (long long)events[0].data.u64);
    SHOW(epoll_wait(set, events, 2, 0));

    SHOW(watch(set, EPOLL_CTL_MOD, counter, EPOLLIN | EPOLLET) + epoll_wait(set, events, 2, 0));
    SHOW(epoll_wait(set, events, 2, 0));
    count_soon();
    SHOW(epoll_wait(set, events, 2, -1));
    SHOW(watch(set, EPOLL_CTL_MOD, counter, EPOLLIN | EPOLLONESHOT));
    SHOW(epoll_wait(set, events, 2, 0));
    SHOW(epoll_wait(set, events, 2, 0));

    int ends[2];
    SHOW(pipe(ends));
    SHOW(watch(set, EPOLL_CTL_ADD, ends[0], EPOLLIN) + close(ends[1]));
    SHOW(epoll_wait(set, events, 2, -1) == 1 && events[0].events == EPOLLHUP);
    const int outer = epoll_create(1);
    SHOW(watch(outer, EPOLL_CTL_ADD, set, EPOLLIN));
    SHOW(watch(set, EPOLL_CTL_ADD, outer, EPOLLIN));
    SHOW(epoll_wait(outer, events, 2, 0));
    close(ends[0]);
    SHOW(epoll_wait(outer, events, 2, 0));
}

static void timers(void) {
    const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct itimerspec setting = {.it_value.tv_nsec = millisecond};
    SHOW(timerfd_settime(timer, 0, &setting, NULL));
    SHOW(take(timer));
    setting.it_interval.tv_nsec = millisecond;
    SHOW(timerfd_settime(timer, 0, &setting, NULL));
    usleep(5500);
    SHOW(take(timer) >= 5);
    SHOW(poll(&(struct pollfd){timer, POLLIN}, 1, -1));
    SHOW(timerfd_gettime(timer, &setting));
    SHOW(setting.it_interval.tv_nsec);
}

static void residence(void) {
    char* pages = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned char present[2];
    SHOW(mlock(pages + page_size + 1, 1));
    SHOW(mincore(pages, 2 * page_size, present));
    printf("%d %d\n", present[0] & 1, present[1] & 1);
}

int main(void) {
    counters();
    sets();
    timers();
    residence();
    return 0;
}
