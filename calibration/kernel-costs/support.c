#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "kernel_costs.h"

long checked(long result, const char* what) {
    if (result < 0) {
        perror(what);
        exit(1);
    }
    return result;
}

int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

__attribute__((noinline)) void spin(long turns) {
    while (turns-- > 0) {
        __asm__ volatile("");
    }
}

void spin_for(int64_t duration) {
    const int64_t end = nanoseconds() + duration;
    // A turn takes at most four cycles, so no spin passes the end.
    for (int64_t left = duration; left > 0; left = end - nanoseconds()) {
        spin(left * machine.cpu_mhz / 4000);
    }
}

void print_figure(const char* experiment, const char* figure, double value) {
    printf("cost %s %s %.2f\n", experiment, figure, value);
    fflush(stdout);
}

int open_event(struct perf_event_attr attributes, int cpu, int leader) {
    attributes.size = sizeof attributes;
    return checked(syscall(SYS_perf_event_open, &attributes, cpu < 0 ? 0 : -1, cpu, leader, 0),
                   "perf_event_open");
}

uint64_t read_count(int event) {
    uint64_t count = 0;
    checked(read(event, &count, sizeof count), "read");
    return count;
}

static size_t mapping_size(void) {
    return (ring_pages + 1) * getpagesize();
}

struct Recording start_recording(struct perf_event_attr attributes) {
    attributes.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
    const int event = open_event(attributes, -1, -1);
    void* page = mmap(NULL, mapping_size(), PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    checked(page == MAP_FAILED ? -1 : 0, "mmap");
    return (struct Recording){event, page};
}

long find_records(const struct Recording* recording, uint32_t type, uint64_t* words, long room) {
    // Nothing frees any of the ring, so its records never wrap.
    const char* data = (const char*)recording->page + getpagesize();
    const uint64_t head = __atomic_load_n(&recording->page->data_head, __ATOMIC_ACQUIRE);
    long found = 0;
    for (uint64_t offset = 0; offset < head;) {
        const struct perf_event_header* header = (const void*)(data + offset);
        if (header->type == type && found++ < room) {
            words[found - 1] = *(const uint64_t*)(header + 1);
        }
        offset += header->size;
    }
    return found;
}

void end_recording(const struct Recording* recording) {
    munmap(recording->page, mapping_size());
    close(recording->event);
}
