// Two cores count with the MMU on, and then one goes to EL0. It is for a debugger to look at.

#include "board.h"

enum { ROUNDS = 5, NO_UPPER_HALF = 1 << 23 };

volatile uint64_t counts[2];

__attribute__((noinline)) void count(unsigned core) {
    ++counts[core];
}

static void work(unsigned core) {
    turn_mmu_on(NO_UPPER_HALF);
    for (unsigned round = 0; round < ROUNDS; ++round) {
        for (volatile unsigned turn = 0; turn < 30000; ++turn) {
        }
        count(core);
    }
}

static void second_core(void) {
    work(1);
    while (1) {
        DO("wfi");
    }
}

void at_el0(uint64_t unused) {
    (void)unused;
    DO("svc #7");
}

int main(void) {
    start_core(1, second_core);
    work(0);
    while (counts[1] < ROUNDS) {
    }
    run_at_el0((void (*)(uint64_t))((uint64_t)at_el0 + EL0_ALIAS), 0);
    show("counted", counts[0] + counts[1]);
    return 0;
}
