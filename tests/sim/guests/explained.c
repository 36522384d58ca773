// Its argument chooses a behaviour that `explain` must put into words.

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void spin(long turns) {
    for (long turn = 0; turn < turns; ++turn) {
        __asm__ volatile("");
    }
}

/// Each turn has two branches that are taken and one that is not.
static void branch(long turns) {
    __asm__ volatile(
        "1: b 2f\n"
        "   nop\n"
        "2: cmn %0, #1\n"
        "   b.eq 3f\n"
        "3: subs %0, %0, #1\n"
        "   b.ne 1b"
        : "+r"(turns)
        :
        : "cc");
}

/// Its work depends on how long its first part takes, and so on how often perf interrupts that.
static void spin_by_delay(void) {
    enum { turns = 50000000, turns_for_a_nanosecond = 20 };
    struct timespec times[2];
    clock_gettime(CLOCK_MONOTONIC, &times[0]);
    spin(turns);
    clock_gettime(CLOCK_MONOTONIC, &times[1]);
    const long taken = (times[1].tv_sec - times[0].tv_sec) * 1000000000 + times[1].tv_nsec - times[0].tv_nsec;
    spin(taken * turns_for_a_nanosecond);
}

int main(int argc, char** argv) {
    const char* behaviour = argc > 1 ? argv[1] : "";
    if (strcmp(behaviour, "branch") == 0) {
        branch(500000);
    } else if (strcmp(behaviour, "spin-by-delay") == 0) {
        spin_by_delay();
    } else if (strcmp(behaviour, "crash") == 0) {
        spin(1000000);
        raise(SIGSEGV);
    } else {
        return atoi(behaviour);
    }
    return EXIT_SUCCESS;
}
