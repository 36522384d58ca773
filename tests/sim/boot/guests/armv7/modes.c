// Modes, banked registers, the status registers, and the ways to return from an exception.

#include "harness.h"

static u32 words[20];

static void banking(void) {
    static const u32 modes[] = {FIQ, IRQ, ABT, UND, SYS, SVC};
    for (int index = 0; index < 6; ++index) {
        IN_ARM("registers seen from another mode", IRQ, modes[index], 0,
               "mov r7, #7; mov r8, #8; mov r12, #12; mov sp, #13; mov lr, #14; msr cpsr_c, r0;"
               "mov r7, r0; mov r8, r0; mov r12, r0; mov sp, r0; mov lr, r0; cps #0x12;"
               "add r0, r7, r8, lsl #8; mov r1, r12; mov r2, sp; mov r3, lr");
        IN_ARM("an SPSR of its own", ABT, modes[index] == SYS ? SVC : modes[index], 0,
               "msr spsr_fsxc, #0x10; msr cpsr_c, r0; msr spsr_fsxc, #0x1f; cps #0x17; mrs r2, spsr");
    }
    IN_BOTH("FIQ mode keeps its registers", FIQ, 1, 2,
            "mov r8, r0; mov r12, r0; cps #0x12; mov r8, r1; mov r12, r1; cps #0x13; mov r1, r12; cps #0x11;"
            "mov r2, r8; mov r3, r12");
    IN_BOTH("user mode shares system mode's", SYS, USR, 8,
            "mov sp, r1; mov lr, r1; msr cpsr_c, r0; mov r2, sp; mov r3, lr");
}

static void status_registers(void) {
    static const u32 modes[] = {SVC, SYS, USR};
    for (int index = 0; index < 3; ++index) {
        const u32 mode = modes[index];
        IN_BOTH("msr of every byte", mode, 0xf80f01d7, 0, "msr cpsr_fsxc, r0; mrs r2, cpsr");
        IN_BOTH("msr of the control byte", mode, 0xf80f01db, 0, "msr cpsr_c, r0; mrs r2, cpsr");
        IN_BOTH("msr of the flags", mode, 0xf80f01db, 0, "msr cpsr_f, r0; mrs r2, cpsr");
        IN_BOTH("cps", mode, 0, 0,
                "cpsid aif; mrs r0, cpsr; cpsie f; mrs r1, cpsr; cpsie a, #0x12; mrs r2, cpsr");
        IN_BOTH("cps into user mode", mode, 0, 0, "cps #0x10; mrc p15, 0, r0, c13, c0, 4");
    }
    IN_ARM("msr does not change the state", SVC, 0x0600fc33, 0, "msr cpsr_fsxc, r0");
    IN_ARM("msr from a banked register", SVC, 0xa0000012, 0, "mov lr, r0; msr cpsr_fc, lr");
    IN_ARM("msr that fails its condition", SVC, USR, 0, "msreq cpsr_c, r0");
    IN_BOTH("bytes of the SPSR", UND, 0xfe0ffdff, 0,
            "msr spsr_fsxc, r1; msr spsr_fx, r0; mrs r2, spsr; msr spsr_sc, r0; mrs r3, spsr");
    IN_BOTH("thread registers", SVC, 5, 6,
            "mcr p15, 0, r0, c13, c0, 3; mcr p15, 0, r1, c13, c0, 4; mrc p15, 0, r2, c13, c0, 4; cps #0x10;"
            "mrc p15, 0, r3, c13, c0, 3; mcr p15, 0, r1, c13, c0, 3");
}

static void returns(void) {
    IN_BOTH(
        "subs pc", IRQ, 0x90000050, 0,
        "mrs r2, cpsr; msr spsr_fsxc, r0; ldr lr, =1f + 4; subs pc, lr, #4; .balign 4; .arm; 1: mov r3, #1");
    IN_ARM("return by a shifted register", ABT, SYS, 2,
           "msr spsr_fsxc, r0; adr lr, 1f; subs pc, lr, r1, lsl #2; mov r2, #2; mov r3, #3; nop; 1:");
    IN_ARM("return that fails its condition", UND, USR, 0,
           "msr spsr_fsxc, r0; adr lr, 1f; movseq pc, lr; mov r2, #1; 1:");
    // The IT state is that of ITE EQ, and Z is clear.
    IN_ARM("return into an IT block", SVC, 0x00000c30, 0,
           "msr spsr_fsxc, r0; adr lr, 1f; movs pc, lr; .thumb; 1: movs r2, #1; movs r3, #1");
    IN_ARM("ldm that returns", IRQ, 0x20000010, words,
           "msr spsr_fsxc, r0; adr r2, 1f; stmia r1, {r0, r1, r2}; ldmia r1!, {r2, r3, pc}^; mov r2, #0; 1:");
    IN_BOTH("srsdb and rfeia", IRQ, 0x4000001f, words + 4,
            "cps #0x1b; mov sp, r1; cps #0x12; msr spsr_fsxc, r0; ldr lr, =1f; srsdb sp!, #0x1b; cps #0x1b;"
            "mov r2, sp; mov r3, sp; rfeia r3!; .balign 4; .arm; 1:");
    IN_BOTH(
        "srsia and rfedb", ABT, USR, words,
        "mov sp, r1; msr spsr_fsxc, r0; ldr lr, =1f; srsia sp, #0x17; mov r2, sp; add r3, r1, #8; rfedb r3;"
        ".balign 4; .arm; 1:");
    IN_ARM("srsib and rfeda", ABT, USR, words,
           "mov sp, r1; msr spsr_fsxc, r0; adr lr, 1f; srsib sp!, #0x17; mov r2, sp; rfeda r2!; 1:");
    IN_BOTH("rfe in user mode", USR, words, 0, "rfeia r0");
    IN_ARM("return in user mode", USR, 0, 0, "movs pc, lr");
}

static void user_registers(void) {
    static const u32 modes[] = {FIQ, SVC};
    for (int index = 0; index < 2; ++index) {
        IN_ARM("stm of user registers", SYS, modes[index], words,
               "mov r8, #1; mov sp, #2; mov lr, #3; msr cpsr_c, r0; mov r8, #4; mov sp, #5; mov lr, #6;"
               "stmia r1, {r8, sp, lr, pc}^; ldmia r1, {r0-r3}");
        words[0] = 7, words[1] = 8, words[2] = 9;
        IN_ARM("ldm of user registers", modes[index], words + 3, 0,
               "mov r8, #1; mov lr, #2; ldmdb r0, {r8, sp, lr}^; add r0, r8, lr, lsl #8; cps #0x1f;"
               "mov r1, r8; mov r2, sp; mov r3, lr");
    }
}

int main(void) {
    banking();
    status_registers();
    returns();
    user_registers();
    print("done\n");
}
