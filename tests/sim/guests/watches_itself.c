/* Uses perf_event_open as profilers do. Each case prints a JSON object of what it saw. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "own_events.h"

#define ROUNDS 1000000
#define PERIOD 10007
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* One branch in each round. */
__attribute__((noinline)) static void loop(long rounds) {
    for (long round = 0; round < rounds; ++round) {
        __asm__ volatile("");
    }
}

static void* loop_in_thread(void* unused) {
    loop(ROUNDS);
    return unused;
}

static struct perf_event_attr hardware(int config) {
    struct perf_event_attr attr = {.size = sizeof attr, .config = config, .disabled = 1};
#ifndef __arm__
    attr.exclude_kernel = 1;
#endif
    return attr;
}

static struct perf_event_attr sampled_branches(void) {
    struct perf_event_attr attr = hardware(PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    attr.sample_period = PERIOD;
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU;
    return attr;
}

struct records {
    long long kinds[PERF_RECORD_MAX], in_loop, own, cpus, lost;
};

static void drain(struct perf_event_mmap_page* ring, struct records* seen) {
    const uint64_t head = ring->data_head;
    __sync_synchronize();
    while (ring->data_tail < head) {
        union {
            struct perf_event_header header;
            struct {
                uint64_t header, ip;
                uint32_t pid, tid, cpu;
            } sample;
            struct {
                uint64_t header, id, count;
            } lost;
            char bytes[64];
        } record;
        for (size_t index = 0; index < sizeof record; ++index) {
            record.bytes[index] =
                ((char*)ring)[ring->data_offset + (ring->data_tail + index) % ring->data_size];
        }
        ++seen->kinds[record.header.type];
        if (record.header.type == PERF_RECORD_SAMPLE) {
            seen->in_loop += record.sample.ip - ((uintptr_t)loop & ~(uintptr_t)1) < 64;
            seen->own += record.sample.pid == (uint32_t)getpid();
            seen->cpus |= 1 << record.sample.cpu;
        }
        seen->lost += record.header.type == PERF_RECORD_LOST ? record.lost.count : 0;
        ring->data_tail += record.header.size;
    }
}

static void counts(void) {
    struct perf_event_attr attr = hardware(PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | TIMES;
    const int leader = open_event(attr, 0, -1, -1);
    attr = hardware(PERF_COUNT_HW_CPU_CYCLES);
    attr.disabled = 0;
    const int member = open_event(attr, 0, -1, leader);
    loop(ROUNDS);
    show("while_disabled", count_of(member));
    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
    loop(ROUNDS);
    ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
    loop(ROUNDS);

    struct {
        uint64_t members, enabled, running, branches, leader_id, cycles, member_id;
    } group;
    uint64_t id = 0;
    show("bytes", read(leader, &group, sizeof group));
    ioctl(member, PERF_EVENT_IOC_ID, &id);
    show("members", (long long)group.members);
    show("branches", (long long)group.branches);
    show("cycles", (long long)group.cycles);
    show("enabled", (long long)group.enabled);
    show("running", (long long)group.running);
    show("ids_agree", id == group.member_id && id != group.leader_id);
    show_error("short_read", read(leader, &group, sizeof(uint64_t)));
    ioctl(leader, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
    show("after_reset", count_of(member));

    close(leader);
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    const long long before = count_of(member);
    loop(ROUNDS);
    show("after_prctl", count_of(member) - before);
    prctl(PR_TASK_PERF_EVENTS_ENABLE);
    loop(ROUNDS);
    show("without_leader", count_of(member) - before);
}

static void multiplexes(void) {
    enum { events = 12 };
    int descriptors[events];
    struct perf_event_attr attr = hardware(PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    attr.read_format = TIMES;
    for (int index = 0; index < events; ++index) {
        descriptors[index] = open_event(attr, 0, -1, -1);
    }
    prctl(PR_TASK_PERF_EVENTS_ENABLE);
    loop(1000L * ROUNDS);
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    struct {
        uint64_t count, enabled, running;
    } last;
    read(descriptors[events - 1], &last, sizeof last);
    show("percent_running", (long long)(100 * last.running / last.enabled));
    show("scaled", (long long)((double)last.count * (double)last.enabled / (double)last.running));
    attr.pinned = 1;
    attr.disabled = 0;
    for (int index = 0; index < events; ++index) {
        descriptors[index] = open_event(attr, 0, -1, -1);
    }
    show("pinned_without_counter", read(descriptors[events - 1], &last, sizeof last));
}

static void inherits(void) {
    struct perf_event_attr attr = hardware(PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
    attr.inherit = 1;
    attr.disabled = 0;
    const int event = open_event(attr, 0, -1, -1);
    pthread_t threads[5];
    for (int index = 0; index < 5; ++index) {
        pthread_create(&threads[index], NULL, loop_in_thread, NULL);
    }
    const pid_t child = fork();
    if (child == 0) {
        loop(ROUNDS);
        _exit(0);
    }
    /* Some of the copies are on other CPUs now. */
    loop(ROUNDS / 4);
    show("meanwhile", count_of(event));
    waitpid(child, NULL, 0);
    for (int index = 0; index < 5; ++index) {
        pthread_join(threads[index], NULL);
    }
    show("branches", count_of(event) - ROUNDS / 4);
}

static void samples_while_migrating(void) {
    const int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
    const int event = open_event(sampled_branches(), 0, -1, -1);
    const struct perf_event_attr moves = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_MIGRATIONS};
    const int migrations = open_event(moves, 0, -1, -1);
    struct perf_event_mmap_page* ring = map_ring(event, 16);
    ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
    for (int move = 1; move <= 400; ++move) {
        move_to(move % cpus);
        loop(PERIOD * 3 / 4 + move);
    }
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    struct records seen = {0};
    drain(ring, &seen);
    show("branches", count_of(event));
    show("published", ring->offset);
    show("samples", seen.kinds[PERF_RECORD_SAMPLE]);
    show("in_loop", seen.in_loop);
    show("own", seen.own);
    show("cpus", __builtin_popcountll(seen.cpus));
    show("migrations", count_of(migrations));
}

static void overruns_its_ring(void) {
    const int event = open_event(sampled_branches(), 0, -1, -1);
    struct perf_event_mmap_page* ring = map_ring(event, 1);
    struct records seen = {0};
    ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
    loop(300L * PERIOD);
    drain(ring, &seen);
    loop(10L * PERIOD);
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    drain(ring, &seen);
    show("branches", count_of(event));
    show("samples", seen.kinds[PERF_RECORD_SAMPLE]);
    show("lost", seen.lost);
}

static void reads_a_whole_sample(void) {
    struct perf_event_attr attr = sampled_branches();
    attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ |
                       PERF_SAMPLE_CALLCHAIN;
    const int event = open_event(attr, 0, -1, -1);
    const char* ring = (char*)map_ring(event, 1);
    struct timespec now;
    uint64_t id = 0;
    ioctl(event, PERF_EVENT_IOC_ID, &id);
    ioctl(event, PERF_EVENT_IOC_REFRESH, 1);
    loop(2L * PERIOD);
    clock_gettime(CLOCK_MONOTONIC, &now);
    const struct {
        uint64_t header, id, time, period, count, entries, marker;
    }* sample = (const void*)(ring + PAGE);
    show("id_agrees", sample->id == id);
    show("age_ns", now.tv_sec * 1000000000LL + now.tv_nsec - (long long)sample->time);
    show("period", (long long)sample->period);
    show("count", (long long)sample->count);
    show("in_user_mode", sample->marker == (uint64_t)PERF_CONTEXT_USER);
}

static void polls_a_child(void) {
    int go[2];
    char letter = 0;
    pipe(go);
    const pid_t child = fork();
    if (child == 0) {
        read(go[0], &letter, 1);
        execl("/proc/self/exe", "guest", "loops", NULL);
    }
    struct perf_event_attr attr = sampled_branches();
    attr.enable_on_exec = attr.comm = attr.mmap = attr.task = 1;
    attr.wakeup_events = 10;
    struct pollfd watched = {open_event(attr, child, -1, -1), POLLIN};
    struct perf_event_mmap_page* ring = map_ring(watched.fd, 8);
    struct records seen = {0};
    long long wakeups = 0;
    write(go[1], &letter, 1);
    while (poll(&watched, 1, -1) == 1 && watched.revents == POLLIN) {
        ++wakeups;
        drain(ring, &seen);
    }
    drain(ring, &seen);
    show("hung_up", watched.revents == POLLHUP);
    show("wakeups", wakeups);
    show("branches", count_of(watched.fd));
    show("samples", seen.kinds[PERF_RECORD_SAMPLE]);
    show("names", seen.kinds[PERF_RECORD_COMM]);
    show("maps", seen.kinds[PERF_RECORD_MMAP]);
    show("exits", seen.kinds[PERF_RECORD_EXIT]);
}

static int signalling_event;
static volatile long long signals_in, signals_hung_up, refreshes_left;

static void on_overflow(int number, siginfo_t* info, void* context) {
    (void)number;
    (void)context;
    if (info->si_fd == signalling_event) {
        signals_in += info->si_code == POLL_IN;
        signals_hung_up += info->si_code == POLL_HUP;
    }
    if (info->si_code == POLL_HUP && refreshes_left-- > 0) {
        ioctl(signalling_event, PERF_EVENT_IOC_REFRESH, 1);
    }
}

static void takes_signals(void) {
    const struct sigaction action = {.sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO};
    const struct f_owner_ex owner = {F_OWNER_TID, gettid()};
    const int event = signalling_event = open_event(sampled_branches(), 0, -1, -1);
    sigaction(SIGRTMIN, &action, NULL);
    fcntl(event, F_SETFL, O_ASYNC);
    fcntl(event, F_SETSIG, SIGRTMIN);
    fcntl(event, F_SETOWN_EX, &owner);
    ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
    loop(ROUNDS);
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    show("branches", count_of(event));
    show("signals", signals_in);

    const uint64_t period = 5 * PERIOD;
    signals_in = 0;
    refreshes_left = 4;
    fcntl(event, F_SETOWN, getpid());
    ioctl(event, PERF_EVENT_IOC_PERIOD, &period);
    ioctl(event, PERF_EVENT_IOC_RESET, 0);
    ioctl(event, PERF_EVENT_IOC_REFRESH, 3);
    loop(ROUNDS);
    show("before_the_last", signals_in);
    show("last_ones", signals_hung_up);
    show("until_disabled", count_of(event));
}

static void is_refused(void) {
    const struct perf_event_attr good = hardware(PERF_COUNT_HW_INSTRUCTIONS);
    const int leader = open_event(good, 0, -1, -1);
    struct perf_event_attr attr = good;
    show_error("no_attributes", syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0));
    show_error("no_target", open_event(good, -1, -1, -1));
    show_error("no_such_cpu", open_event(good, 0, 99, -1));
    show_error("no_such_task", open_event(good, 31999, -1, -1));
    show_error("leader_is_no_event", open_event(good, 0, -1, STDOUT_FILENO));
    show_error("leader_on_other_cpu", open_event(good, 0, 0, leader));
    show_error("ring_of_three_pages", map_ring(leader, 3) == MAP_FAILED ? -1 : 0);
    show_error("refresh_without_period", ioctl(leader, PERF_EVENT_IOC_REFRESH, 1));
    attr.size = 8;
    show_error("too_short", open_event(attr, 0, -1, -1));
    attr = good;
    attr.type = PERF_TYPE_TRACEPOINT;
    show_error("tracepoint", open_event(attr, 0, -1, -1));
    show_error("unmapped", open_event(hardware(PERF_COUNT_HW_REF_CPU_CYCLES), 0, -1, -1));
    attr = good;
    attr.freq = 1;
    attr.sample_freq = 2000000;
    show_error("too_fast", open_event(attr, 0, -1, -1));
    attr = good;
    attr.exclude_kernel = 1;
    show_error("user_only", open_event(attr, 0, -1, -1));
    // The driver leaves disabled members out when it checks a group.
    attr = good;
    attr.disabled = 0;
    int member = 0;
    while (member >= 0) {
        member = open_event(attr, 0, -1, leader);
    }
    show_error("group_too_large", member);
}

static void loops(void) {
    loop(ROUNDS);
    _exit(0);
}

int main(int count, char** arguments) {
#define CASE(name) {#name, name}
    const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {CASE(counts),
                 CASE(multiplexes),
                 CASE(inherits),
                 CASE(samples_while_migrating),
                 CASE(polls_a_child),
                 CASE(takes_signals),
                 CASE(is_refused),
                 CASE(overruns_its_ring),
                 CASE(reads_a_whole_sample),
                 CASE(loops)};
    for (size_t index = 0; count > 1 && index < sizeof cases / sizeof cases[0]; ++index) {
        if (strcmp(arguments[1], cases[index].name) == 0) {
            cases[index].run();
        }
    }
    puts("}");
    return 0;
}
