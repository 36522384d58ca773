/* These helpers serve the guests that open events themselves, and print a JSON object of what they saw. */
#pragma once

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGE 4096

static const char* separator = "{";

static inline void show(const char* name, long long value) {
    printf("%s\"%s\": %lld", separator, name, value);
    separator = ", ";
}

static inline void show_error(const char* name, long result) {
    printf("%s\"%s\": \"%s\"", separator, name, result < 0 ? strerrorname_np(errno) : "none");
    separator = ", ";
}

static inline int open_event(struct perf_event_attr attr, int tid, int cpu, int leader) {
    return (int)syscall(SYS_perf_event_open, &attr, tid, cpu, leader, 0);
}

static inline long long count_of(int event) {
    uint64_t count = 0;
    return read(event, &count, sizeof count) == sizeof count ? (long long)count : -1;
}

static inline void move_to(int cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

static inline struct perf_event_mmap_page* map_ring(int event, int pages) {
    return mmap(NULL, (size_t)(pages + 1) * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
}
