// Every way into an exception, but for the MMU's.

#include "harness.h"

enum { SCTLR_A = 2, SCTLR_TE = 1 << 30, FPEXC_EN = 1 << 30 };

static u32 words[8] __attribute__((aligned(16)));

static void raise_interrupt(void) {
    WORD_AT(GIC_DISTRIBUTOR + 0xf00) = 0x02000001;
    while (WORD_AT(GIC_CPU + 0x18) != 1) {
    }
}

static void entries(void) {
    static const u32 states[] = {USR, 0xf80f0040 | SYS, PSR_I | UND};
    for (int index = 0; index < 3; ++index) {
        IN_BOTH("svc", states[index], 0, 0, "nop");
        IN_BOTH("udf", states[index], 0, 0, "nop; udf #1");
        IN_BOTH("bkpt", states[index], 0, 0, "nop; bkpt #1");
    }
    IN_THUMB("wide udf", USR, 0, 0, "nop; udf.w #1");
    IN_THUMB("svc in an IT block", USR, 0, 0, "itte ne; svcne #0; movne r2, #1; moveq r2, #2");
    IN_THUMB("abort in an IT block", USR, 1, 0, "itte ne; movne r3, #1; ldrexne r2, [r0]; moveq r2, #2");
    IN_ARM("svc that fails its condition", USR, 0, 0, "svceq #0; mov r2, #1");
    IN_BOTH("smc in user mode", USR, 0, 0, "smc #0");
    IN_BOTH("sctlr in user mode", USR, 0, 0, "mrc p15, 0, r0, c1, c0, 0");
    IN_BOTH("tlbiall in user mode", USR, 0, 0, "mcr p15, 0, r0, c8, c7, 0");
    IN_BOTH("dccmvac in user mode", USR, words, 0, "mcr p15, 0, r0, c7, c10, 1");
    IN_BOTH("barriers in user mode", USR, 0, 0,
            "mcr p15, 0, r0, c7, c10, 4; mcr p15, 0, r0, c7, c10, 5; mcr p15, 0, r0, c7, c5, 4");
    IN_BOTH("write to midr", SVC, 0, 0, "mcr p15, 0, r0, c0, c0, 0");
    IN_BOTH("no such register", SVC, 0, 0, "mrc p15, 0, r0, c4, c0, 0");
    IN_BOTH("reserved identification", SVC, 1, 0, "mrc p15, 0, r0, c0, c7, 0");
    IN_BOTH("no such coprocessor", SVC, 0, 0, "mrc p7, 0, r0, c1, c0, 0");
    IN_BOTH("sev ends wfe", USR, 0, 0, "sev; wfe");

    WRITE(VBAR, thumb_vectors);
    WRITE(SCTLR, READ(SCTLR) | SCTLR_TE);
    IN_BOTH("vectors in Thumb", USR, 0, 0, "udf #1");
    WRITE(SCTLR, READ(SCTLR) & ~SCTLR_TE);
    WRITE(VBAR, arm_vectors);
}

static void alignment(void) {
    char* const odd = (char*)words + 2;
    for (int strict = 0; strict < 2; ++strict) {
        WRITE(SCTLR, READ(SCTLR) | (strict ? SCTLR_A : 0));
        IN_BOTH("unaligned ldr", USR, odd, 0, "ldr r2, [r0]");
        IN_BOTH("unaligned strh", USR, odd, 0, "strh r2, [r0, #1]");
        IN_BOTH("unaligned ldm", USR, odd, 0, "ldmia r0!, {r2, r3}");
        IN_BOTH("unaligned stm", SVC, odd, 0, "stmia r0!, {r2, r3}");
        IN_BOTH("unaligned strd", SVC, odd, 0, "strd r2, r3, [r0], #8");
        IN_BOTH("ldrd at an odd word", SVC, words + 1, 0, "ldrd r2, r3, [r0]");
        IN_BOTH("unaligned ldrex", USR, odd, 0, "ldrex r2, [r0]");
    }
    WRITE(SCTLR, READ(SCTLR) & ~SCTLR_A);
}

static void interrupts(void) {
    enable_gic(2);
    raise_interrupt();
    IN_BOTH("irq at once", USR, 0, 0, "mov r2, #1");
    IN_BOTH("irq stays masked", PSR_I | USR, 0, 0, "cpsie i; mov r2, #1");
    IN_BOTH("irq after cpsie", PSR_I | SVC, 0, 0, "mov r2, #1; cpsie i; mov r3, #1");
    IN_BOTH("irq after msr", PSR_I | SVC, SYS, 0, "mov r2, #1; msr cpsr_c, r0; mov r3, #1");
    IN_BOTH("irq after msr into user mode", PSR_I | SVC, USR, 0, "msr cpsr_c, r0; mov r3, #1");
    IN_BOTH("masked irq ends wfi", PSR_I | SVC, 0, 0, "wfi; mov r2, #1");
    acknowledge_interrupt();
}

static void floating_point(void) {
    static const u32 accesses[] = {0, 0x00500000, 0x00f00000};
    for (int index = 0; index < 3; ++index) {
        print_line("cpacr", accesses[index]);
        WRITE(CPACR, accesses[index]);
        for (u32 fpexc = 0; fpexc <= FPEXC_EN; fpexc += FPEXC_EN) {
            IN_BOTH("fpexc", SVC, fpexc, 0, "vmsr fpexc, r0; vmrs r2, fpexc; vmrs r3, fpsid; lsr r3, #4");
            IN_ARM("fpexc in user mode", USR, 0, 0, "vmrs r2, fpexc");
            IN_ARM("mvfr1", SVC, 0, 0, "vmrs r2, mvfr1");
            IN_BOTH("vfp", SVC, 3, 0, "vmov s0, r0; vmov r2, s0");
            IN_BOTH("simd in user mode", USR, 0, 0, "vmov.i32 d0, #5; vmov r2, s0");
            IN_ARM("vldr in user mode", USR, words, 0, "vldr d0, [r0]");
            IN_ARM("fpscr", SVC, 0, 0, "vmrs r2, fpscr");
        }
    }
}

int main(void) {
    entries();
    alignment();
    interrupts();
    floating_point();
    print("done\n");
}
