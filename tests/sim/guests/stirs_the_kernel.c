// Gives the kernel one kind of work: `faults N`, `read-faults N`, `sleep SECONDS`, `naps N`, `ping-pong N`,
// or `watched-ping-pong N`, in which one side samples its own cycles and prints the samples due and taken.
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { page = 4096, ring_pages = 32, period = 100003, sample_bytes = 16 };

static int touch_pages(long pages, int in_kernel) {
    char* memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int ends[2];
    int failed = pipe(ends);
    for (long index = 0; index < pages; ++index) {
        if (in_kernel) {
            failed |= write(ends[1], "x", 1) != 1 || read(ends[0], memory + index * page, 1) != 1;
        } else {
            memory[index * page] = 1;
        }
    }
    return failed;
}

static int pass_bytes(long rounds, int from, int to) {
    char byte = 0;
    for (long round = 0; round < rounds; ++round) {
        if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1) {
            return 1;
        }
    }
    return 0;
}

static int pass_bytes_and_sample(long rounds, int from, int to) {
    struct perf_event_attr attr = {
        .size = sizeof attr, .sample_period = period, .sample_type = PERF_SAMPLE_IP};
    const int event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
    const struct perf_event_mmap_page* ring =
        mmap(NULL, (1 + ring_pages) * page, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    uint64_t cycles = 0;
    if (pass_bytes(rounds, from, to) || ioctl(event, PERF_EVENT_IOC_DISABLE, 0) ||
        read(event, &cycles, sizeof cycles) != sizeof cycles) {
        return 1;
    }
    printf("[%d, %d]\n", (int)(cycles / period), (int)(ring->data_head / sample_bytes));
    return 0;
}

static int ping_pong(long rounds, int samples) {
    cpu_set_t first;
    CPU_ZERO(&first);
    CPU_SET(0, &first);
    int there[2];
    int back[2];
    if (sched_setaffinity(0, sizeof first, &first) || pipe(there) || pipe(back)) {
        return 1;
    }
    if (fork() == 0) {
        char byte = 0;
        for (long round = 0;
             round < rounds && read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;) {
            ++round;
        }
        _exit(0);
    }
    return (samples ? pass_bytes_and_sample : pass_bytes)(rounds, back[0], there[1]) || wait(NULL) < 0;
}

int main(int count, char** arguments) {
    const char* work = arguments[1];
    const long amount = count > 2 ? atol(arguments[2]) : 0;
    if (strstr(work, "faults") != NULL) {
        return touch_pages(amount, strcmp(work, "read-faults") == 0);
    }
    if (strstr(work, "ping-pong") != NULL) {
        return ping_pong(amount, strcmp(work, "watched-ping-pong") == 0);
    }
    if (strcmp(work, "naps") != 0) {
        return (int)sleep(amount);
    }
    for (long nap = 0; nap < amount; ++nap) {
        for (long turn = 0; turn < 3000000; ++turn) {
            __asm__ volatile("");
        }
        usleep(300);
    }
    return 0;
}
