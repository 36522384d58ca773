// Prints what perf_event_open answers to requests that depend on the PMU or on a group, as a JSON object.
#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { page = 4096 };

#define ATTR(...) (&(struct perf_event_attr){.size = sizeof(struct perf_event_attr), __VA_ARGS__})
#define SOFTWARE(name) .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name
#define RAW(code) .type = PERF_TYPE_RAW, .config = (code)

static int open_event(struct perf_event_attr* attr, int leader) {
    return syscall(SYS_perf_event_open, attr, 0, -1, leader, 0);
}

static void answer(const char* name, int event) {
    printf("\"%s\": \"%s\",\n", name, event < 0 ? strerrorname_np(errno) : "ok");
    close(event);
}

static void ask(const char* name, struct perf_event_attr* attr) {
    answer(name, open_event(attr, -1));
}

static uint64_t time_running(int event) {
    uint64_t values[2] = {0, 0};
    return read(event, values, sizeof values) == sizeof values ? values[1] : -1;
}

static void overfill_a_disabled_group(void) {
    int events[12] = {
        open_event(ATTR(RAW(4), .disabled = 1, .read_format = PERF_FORMAT_TOTAL_TIME_RUNNING), -1)};
    int opened = 1;
    while (opened < 12 && (events[opened] = open_event(ATTR(RAW(4)), events[0])) >= 0) {
        ++opened;
    }
    ioctl(events[0], PERF_EVENT_IOC_ENABLE, 0);
    printf("\"disabled leader\": [%d, %d],\n", opened, time_running(events[0]) > 0);
    while (opened-- > 0) {
        close(events[opened]);
    }
}

static int samples_of_300_faults(uint64_t more_fields) {
    const int event = open_event(ATTR(SOFTWARE(PAGE_FAULTS), .sample_period = 100,
                                      .sample_type = PERF_SAMPLE_IP | more_fields, .disabled = 1),
                                 -1);
    const struct perf_event_mmap_page* ring =
        mmap(NULL, 9 * page, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    char* memory = mmap(NULL, 300 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
    for (int index = 0; index < 300; ++index) {
        memory[index * page] = 1;
    }
    ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
    return (int)(ring->data_head / (more_fields != 0 ? 24 : 16));
}

int main(void) {
    printf("{\n");
    ask("exclude_kernel", ATTR(.exclude_kernel = 1));
    ask("exclude_idle", ATTR(.exclude_idle = 1));
    ask("exclude_guest", ATTR(.exclude_guest = 1));
    ask("ref-cycles", ATTR(.config = PERF_COUNT_HW_REF_CPU_CYCLES));
    ask("a code that the chip lacks", ATTR(RAW(0x21)));
    ask("alignment-faults", ATTR(SOFTWARE(ALIGNMENT_FAULTS)));
    ask("BOOTTIME on the PMU", ATTR(.use_clockid = 1, .clockid = CLOCK_BOOTTIME));
    ask("REALTIME on a clock", ATTR(SOFTWARE(CPU_CLOCK), .use_clockid = 1, .clockid = CLOCK_REALTIME));
    ask("deep stacks",
        ATTR(.sample_type = PERF_SAMPLE_CALLCHAIN, .sample_max_stack = 1000, .sample_period = 99999));
    ask("reserved field", ATTR(.__reserved_2 = 1));
    ask("rdpmc of a pair", ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS, .config1 = 3));
    ask("extended type", ATTR(.config = (uint64_t)PERF_TYPE_RAW << PERF_PMU_TYPE_SHIFT));
    answer("rdpmc of a CPU", syscall(SYS_perf_event_open, ATTR(.config1 = 2), -1, 0, -1, 0));

    const int leader = open_event(ATTR(), -1);
    answer("member that inherits", open_event(ATTR(.config = 1, .inherit = 1), leader));
    answer("member with a clock",
           open_event(ATTR(.config = 1, .use_clockid = 1, .clockid = CLOCK_MONOTONIC), leader));
    struct perf_event_mmap_page* control = mmap(NULL, page, PROT_READ, MAP_SHARED, leader, 0);
    printf("\"has a time when mapped\": %d,\n", control->time_enabled > 0);
    munmap(control, page);
    close(leader);

    overfill_a_disabled_group();
    printf("\"samples of 300 faults\": [%d, ", samples_of_300_faults(0));
    printf("%d]\n}\n", samples_of_300_faults(PERF_SAMPLE_PERIOD));
    return 0;
}
