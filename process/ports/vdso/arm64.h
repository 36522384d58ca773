#pragma once

#define EXPORTED(name) __kernel_##name
#define READS_THE_COUNT

enum { SYS_clock_gettime = 113, SYS_clock_getres = 114, SYS_gettimeofday = 169 };

// Unwinders recognise a signal frame by exactly these instructions.
__asm__(
    ".pushsection .signal_return, \"ax\"\n"
    ".global __kernel_rt_sigreturn\n"
    ".type __kernel_rt_sigreturn, @function\n"
    "__kernel_rt_sigreturn: mov x8, #139\n"
    " svc #0\n"
    ".size __kernel_rt_sigreturn, 8\n"
    ".popsection");

INLINE long system_call(long number, long first, long second) {
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1) : "memory");
    return x0;
}

INLINE unsigned long program_counter(void) {
    unsigned long pc;
    __asm__("adr %0, ." : "=r"(pc));
    return pc;
}

INLINE unsigned read_count(void) {
    unsigned long count;
    __asm__ volatile("isb\n mrs %0, cntvct_el0" : "=r"(count) : : "memory");
    return count;
}
