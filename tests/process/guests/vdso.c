// Compares the vDSO's clocks with the system calls', also across wraps of a 32-bit count.
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "show.h"

static long long nanoseconds(struct timespec time) {
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long by_call(clockid_t clock) {
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    return nanoseconds(time);
}

static int count_disagreements(void) {
    static const clockid_t clocks[] = {
        CLOCK_REALTIME,         CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_REALTIME_COARSE,
        CLOCK_MONOTONIC_COARSE, CLOCK_BOOTTIME,  CLOCK_TAI,           CLOCK_PROCESS_CPUTIME_ID};
    int wrong = 0;
    for (unsigned index = 0; index < sizeof clocks / sizeof *clocks; ++index) {
        struct timespec time;
        const long long before = by_call(clocks[index]);
        clock_gettime(clocks[index], &time);
        wrong += nanoseconds(time) < before || nanoseconds(time) > by_call(clocks[index]);
        struct timespec expected;
        syscall(SYS_clock_getres, clocks[index], &expected);
        wrong += clock_getres(clocks[index], &time) != 0 || nanoseconds(time) != nanoseconds(expected);
    }
    struct timeval time;
    const long long before = by_call(CLOCK_REALTIME) / 1000;
    gettimeofday(&time, NULL);
    const long long microseconds = time.tv_sec * 1000000LL + time.tv_usec;
    return wrong + (microseconds < before || microseconds > by_call(CLOCK_REALTIME) / 1000);
}

static int is_named_in_maps(void) {
    FILE* maps = fopen("/proc/self/maps", "r");
    char line[512];
    unsigned long start = 0;
    while (fgets(line, sizeof line, maps) != NULL) {
        if (strstr(line, "[vdso]") != NULL) {
            sscanf(line, "%lx", &start);
        }
    }
    return start != 0 && start == getauxval(AT_SYSINFO_EHDR);
}

static volatile int handled;

static void on_signal(int number) {
    handled = number == SIGUSR1;
}

int main(int count, char** arguments) {
    struct timespec time;
    if (count > 1) {
        for (int round = 0; round < 20000; ++round) {
            clock_gettime(CLOCK_MONOTONIC, &time);
        }
        return 0;
    }
    SHOW(is_named_in_maps());
    int wrong = 0;
    for (int round = 0; round < 40; ++round) {
        wrong += count_disagreements();
        nanosleep(&(struct timespec){round % 8 == 0 ? 30 : 0, 137000001}, NULL);
    }
    SHOW(wrong);
    SHOW(clock_gettime(99, &time) == -1 && errno == EINVAL);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    SHOW(handled);
    return 0;
}
