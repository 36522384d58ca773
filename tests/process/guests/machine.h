/* What the guests need to know of each instruction set. */
#pragma once

#include <ucontext.h>

#if defined(__arm__)

#define CONTEXT_PC(context) ((context)->arm_pc)
#define CONTEXT_KEPT(context) ((context)->arm_r4)
#define KEPT_REGISTER "r4"
#define INSTRUCTION_SIZE(context) (((context)->arm_cpsr & 0x20) != 0 ? 2 : 4)
#define UNDEFINED_INSTRUCTION "udf #255"
#define SPOIL_REGISTERS()                                                                         \
    __asm__ volatile(                                                                             \
        "vmov.f64 d0, #1.0; vmov.f64 d1, #2.0; vmov.f64 d7, #3.0; vcmp.f64 d0, d1; cmp r0, r0" :: \
            : "d0", "d1", "d7", "cc")
/* mov r0, #value; bx lr */
#define RETURN_CONSTANT(value) {0xe3a00000 | (value), 0xe12fff1e}

#elif defined(__aarch64__)

#define CONTEXT_PC(context) ((context)->pc)
#define CONTEXT_KEPT(context) ((context)->regs[19])
#define KEPT_REGISTER "x19"
#define INSTRUCTION_SIZE(context) 4
#define UNDEFINED_INSTRUCTION "udf #255"
#define SPOIL_REGISTERS() \
    __asm__ volatile("fmov d0, #1.0; fmov d1, #2.0; fmov d7, #3.0; fcmp d0, d1" ::: "d0", "d1", "d7", "cc")
/* mov w0, #value; ret */
#define RETURN_CONSTANT(value) {0x52800000 | (value) << 5, 0xd65f03c0}

#elif defined(__mips__)

#define CONTEXT_PC(context) ((context)->pc)
#define CONTEXT_KEPT(context) ((context)->gregs[16])
#define KEPT_REGISTER "$16"
#define INSTRUCTION_SIZE(context) 4
#define UNDEFINED_INSTRUCTION ".word 0x0000003d"
#define SPOIL_REGISTERS()                                                             \
    __asm__ volatile("mtc1 $0, $f0; mthc1 $0, $f0; mtc1 $0, $f2; mthi $0; mtlo $0" :: \
                         : "$f0", "$f2", "hi", "lo")
/* jr ra; li v0, value */
#define RETURN_CONSTANT(value) {0x03e00008, 0x24020000 | (value)}

#endif
