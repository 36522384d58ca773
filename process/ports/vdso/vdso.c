// This is the vDSO, the library that the kernel maps into every guest so that it can read the time without a
// system call. It gives exactly the time that the system calls give. It is built into pmusim for each port.

#include "../../common/vdso_data.h"

// Nobody relocates the vDSO, so on MIPS one of its functions could not call another.
#define INLINE static inline __attribute__((always_inline))

#if defined(__aarch64__)
#include "arm64.h"
#elif defined(__arm__)
#include "arm32.h"
#else
#include "mips.h"
#endif

enum {
    CLOCK_REALTIME = 0,
    CLOCK_MONOTONIC = 1,
    CLOCK_MONOTONIC_RAW = 4,
    CLOCK_REALTIME_COARSE = 5,
    CLOCK_MONOTONIC_COARSE = 6,
    CLOCK_BOOTTIME = 7,
    CLOCK_TAI = 11,
};

// These masks have a bit for each clock.
enum {
    DATE_CLOCKS = 1 << CLOCK_REALTIME | 1 << CLOCK_REALTIME_COARSE | 1 << CLOCK_TAI,
    UPTIME_CLOCKS =
        1 << CLOCK_MONOTONIC | 1 << CLOCK_MONOTONIC_RAW | 1 << CLOCK_MONOTONIC_COARSE | 1 << CLOCK_BOOTTIME,
    COARSE_CLOCKS = 1 << CLOCK_REALTIME_COARSE | 1 << CLOCK_MONOTONIC_COARSE,
};

// This is a timespec or a timeval.
struct time {
    long seconds;
    long fraction;
};

INLINE int is_among(int clock, unsigned clocks) {
    return (unsigned)clock < 32 && (clocks >> clock & 1);
}

int EXPORTED(clock_getres)(int clock, struct time* resolution) {
    if (!is_among(clock, (DATE_CLOCKS | UPTIME_CLOCKS) & ~COARSE_CLOCKS)) {
        return system_call(SYS_clock_getres, clock, (long)resolution);
    }
    if (resolution) {
        *resolution = (struct time){0, 1};
    }
    return 0;
}

#ifdef READS_THE_COUNT

enum { PAGE_SIZE = 4096 };

// Returns 0 if only the kernel can read the clock.
INLINE int read_clock(int clock, struct time* now) {
    const volatile struct VdsoData* data = (const void*)((program_counter() & -PAGE_SIZE) - PAGE_SIZE);
    const unsigned hz = data->hz;
    if (hz == 0 || !is_among(clock, DATE_CLOCKS | UPTIME_CLOCKS)) {
        return 0;
    }
    unsigned second;
    unsigned counts;
    // A task that was preempted between the two reads may have missed a wrap.
    do {
        second = data->recent_second;
        counts = read_count() - second * hz;
    } while (second != data->recent_second);
    for (; counts >= hz; counts -= hz) {
        ++second;
        // This keeps the compiler from making the loop a division, which is far slower.
        __asm__("" : "+r"(counts));
    }
    const unsigned long long low = (unsigned long long)counts * data->period_fraction_low;
    const unsigned long long high = (unsigned long long)counts * data->period_fraction_high + (low >> 32);
    now->seconds = second + (is_among(clock, DATE_CLOCKS) ? data->boot_date : 0);
    now->fraction = counts * data->period + (unsigned)(high >> 32);
    return 1;
}

int EXPORTED(clock_gettime)(int clock, struct time* now) {
    return read_clock(clock, now) ? 0 : system_call(SYS_clock_gettime, clock, (long)now);
}

#if __SIZEOF_LONG__ == 4
int EXPORTED(clock_gettime64)(int clock, long long wide[2]) {
    struct time now;
    if (!read_clock(clock, &now)) {
        return system_call(SYS_clock_gettime64, clock, (long)wide);
    }
    wide[0] = (unsigned long)now.seconds;
    wide[1] = now.fraction;
    return 0;
}
#endif

int EXPORTED(gettimeofday)(struct time* time, int zone[2]) {
    struct time now;
    if (!read_clock(CLOCK_REALTIME, &now)) {
        return system_call(SYS_gettimeofday, (long)time, (long)zone);
    }
    if (time) {
        *time = (struct time){now.seconds, (unsigned)now.fraction / 1000};
    }
    if (zone) {
        zone[0] = zone[1] = 0;
    }
    return 0;
}

#endif
