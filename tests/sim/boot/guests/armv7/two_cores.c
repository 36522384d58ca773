// Two cores share a lock and a page table, and one is interrupted in a loop that fast-forward can jump over.

#include "tables.h"

#define TLBIMVAAIS "p15, 0, %0, c8, c3, 3"

enum { AREA = 0x40000000, FRAME = 0x61000000, ROUNDS = 2000, CPU_ON = 0x84000003, CPU_OFF = 0x84000002 };
enum { PRIVATE_TIMER = 0x1e000600, TIMER_INTERRUPT = 29, FPEXC_EN = 1 << 30 };

static u32 next_ticket;
static volatile u32 now_serving, total, second_is_done, seen, second_mpidr;
static u32 second_stack[256];

static u32 call_psci(u32 function, u32 first, u32 second, u32 third) {
    register u32 r0 asm("r0") = function, r1 asm("r1") = first, r2 asm("r2") = second, r3 asm("r3") = third;
    asm volatile(".arch_extension sec; smc #0" : "+r"(r0), "+r"(r1), "+r"(r2), "+r"(r3) : : "memory");
    return r0;
}

static void add_under_lock(void) {
    for (int round = 0; round < ROUNDS; ++round) {
        const u32 ticket = __atomic_fetch_add(&next_ticket, 1, __ATOMIC_ACQUIRE);
        while (now_serving != ticket) {
            asm volatile("wfe");
        }
        const u32 old = total;
        for (volatile int delay = 0; delay < 20; ++delay) {
        }
        total = old + 1;
        ++now_serving;
        asm volatile("dsb; sev");
    }
}

__attribute__((used)) static void second_main(void) {
    enable_mmu();
    second_mpidr = READ("p15, 0, %0, c0, c0, 5");
    add_under_lock();
    seen = WORD_AT(AREA);
    while (WORD_AT(AREA) == seen) {
    }
    seen = WORD_AT(AREA);
    second_is_done = 1;
    call_psci(CPU_OFF, 0, 0, 0);
}

// Each interrupt switches the VFP off, as a kernel that switches tasks would, so the loop must trap at once.
static void interrupted_loop(void) {
    const u32 loop = SNIPPET(".arm", "1: vmov s0, r1; subs r0, #1; bne 1b");
    enum { UNDEFINED = 1, SUPERVISOR_CALL = 2, INTERRUPT = 6 };
    WRITE(CPACR, 0x00f00000);
    enable_gic(1 << TIMER_INTERRUPT);
    WORD_AT(PRIVATE_TIMER) = 20000;
    WORD_AT(PRIVATE_TIMER + 8) = 7;
    u32 interrupts = 0, traps = 0, history = 0;
    attempt(loop, USR, 1000000, 0);
    while (outcome.vector != SUPERVISOR_CALL) {
        if (outcome.vector == INTERRUPT) {
            WORD_AT(PRIVATE_TIMER + 12) = 1;
            acknowledge_interrupt();
            ++interrupts;
        }
        traps += outcome.vector == UNDEFINED;
        asm volatile(".fpu neon; vmsr fpexc, %0" : : "r"(outcome.vector == UNDEFINED ? FPEXC_EN : 0));
        history = history * 31 + outcome.r[0] + outcome.lr;
        attempt(outcome.lr - 4, outcome.spsr, outcome.r[0], 0);
    }
    WORD_AT(PRIVATE_TIMER + 8) = 0;
    print_line("interrupted often", interrupts > 20);
    print_line("traps beyond the interrupts", traps - interrupts);
    print_line("history", history);
}

int main(void) {
    WORD_AT(FRAME) = 1;
    WORD_AT(FRAME + 0x1000) = 2;
    second_table[0] = small_page(FRAME, FULL_ACCESS);
    first_table[AREA / MIB] = page_table(second_table, 0);
    enable_mmu();
    call_psci(CPU_ON, 1, SNIPPET(".arm", "mov sp, r0; b second_main"), (u32)(second_stack + 256));
    add_under_lock();
    while (seen == 0) {
    }
    second_table[0] = small_page(FRAME + 0x1000, FULL_ACCESS);
    WRITE(TLBIMVAAIS, AREA);
    while (!second_is_done) {
    }
    print_line("second mpidr", second_mpidr);
    print_line("total", total);
    print_line("seen after the broadcast", seen);
    interrupted_loop();
    print("done\n");
}
