// Each kind of exception, from each level.

#include "board.h"

#define TRY(text) (say(text "\n"), ({ DO("cmp xzr, xzr; " text); }))

enum {
    UMA = 1 << 9,
    DZE = 1 << 14,
    UCT = 1 << 15,
    NTWI = 1 << 16,
    UCI = 1 << 26,
    FPEN_SHIFT = 20,
    NOTHING = 0x0b000000
};

static char line[64] __attribute__((aligned(64)));

static void refused_everywhere(uint64_t unused) {
    TRY("svc #0x1234");
    TRY("brk #0x77");
    TRY("udf #1");
    TRY("mrs x0, sctlr_el2");
    TRY("msr S3_0_C0_C0_0, x0");
    TRY("mov x0, #0x40000000; add x0, x0, #1; ldxr x1, [x0]");
    say("a misaligned branch\n");
    DO_WITH("cmp xzr, xzr; blr %0", RAM + 2);
    say("a load from nothing\n");
    DO_WITH("cmp xzr, xzr; ldr x0, [%0]", NOTHING);
    say("a store to nothing\n");
    DO_WITH("cmp xzr, xzr; str x0, [%0]", NOTHING);
}

static void refused_at_el0(uint64_t unused) {
    TRY("mrs x0, sctlr_el1");
    TRY("mrs x0, midr_el1");
    TRY("msr tpidrro_el0, x0");
    TRY("msr spsel, #0");
    TRY("tlbi vmalle1");
    TRY("dc isw, x0");
    TRY("eret");
    TRY("hvc #0");
    TRY("mrs x0, pmccntr_el0");
    TRY("mrs x1, cntvct_el0");
    TRY("wfi");
    show("tpidrro_el0", READ(tpidrro_el0));
}

static void opened_by_sctlr(uint64_t unused) {
    TRY("mov x0, #0x3c0; msr daif, x0");  // QEMU 7.2 swaps op1 and op2 in the syndrome of DAIFSet
    TRY("mrs x1, daif");
    TRY("mrs x0, ctr_el0");
    show("dczid_el0", READ(dczid_el0));
    DO_WITH("mov x0, %0; cmp xzr, xzr; dc zva, x0; dc civac, x0; dc cvau, x0; ic ivau, x0", line);
}

static void use_float(uint64_t unused) {
    TRY("fmov d0, x0");
    TRY("ldr q0, [sp]");
    TRY("mrs x0, fpcr");
}

static void switch_stacks(void) {
    uint64_t in_use;
    WRITE(sp_el0, 0x1230);
    __asm__ volatile(
        "msr spsel, #0; mov %0, sp; add sp, sp, #16; cmp xzr, xzr; brk #1; mrs x0, sp_el0; msr spsel, #1"
        : "=r"(in_use)::"x0", "cc");
    show("sp under SPSel 0", in_use);
    show("sp_el0", READ(sp_el0));
}

static void take_interrupts(void) {
    const uint32_t to_myself = 2 << 24;
    open_gic();
    DEVICE(GICD_SGIR) = to_myself | 5;
    DO("wfi");
    show("taken while masked", interrupts_taken);
    DO("msr daifclr, #2; isb; msr daifset, #2");
    show("taken once unmasked", interrupts_taken);

    WRITE(cntv_tval_el0, 10000);
    WRITE(cntv_ctl_el0, 1);
    WRITE(daif, 0);
    while (interrupts_taken < 2) {
    }
    DO("msr daifset, #15");
}

static volatile int has_started;

static void secondary(void) {
    show("mpidr_el1", READ(mpidr_el1));
    has_started = 1;
    for (;;) {
        DO("sev; wfi");
    }
}

int main(void) {
    show("CurrentEL", READ(CurrentEL));
    show("daif", READ(daif));
    WRITE(tpidrro_el0, 42);
    WRITE(sctlr_el1, READ(sctlr_el1) & ~(UMA | DZE | UCT | NTWI | UCI));
    refused_everywhere(0);
    run_at_el0(refused_everywhere, 0);
    run_at_el0(refused_at_el0, 0);
    run_at_el0(opened_by_sctlr, 0);
    WRITE(sctlr_el1, READ(sctlr_el1) | UMA | DZE | UCT | UCI);
    run_at_el0(opened_by_sctlr, 0);

    for (uint64_t fpen = 0; fpen < 4; ++fpen) {
        WRITE(cpacr_el1, fpen << FPEN_SHIFT);
        use_float(0);
        run_at_el0(use_float, 0);
    }
    WRITE(sctlr_el1, READ(sctlr_el1) | SCTLR_A);
    DO_WITH("cmp xzr, xzr; str w0, [%0]", line + 2);
    WRITE(sctlr_el1, READ(sctlr_el1) & ~SCTLR_A);

    switch_stacks();
    TRY("mov x0, #0x3c9; msr spsr_el1, x0; adr x0, 1f; msr elr_el1, x0; eret; 1: nop");
    take_interrupts();

    const int64_t result = start_core(1, secondary);
    while (!has_started) {
        DO("wfe");
    }
    show("CPU_ON", result);
    return 0;
}
