// This file serves both o32 and n64.
#pragma once

#define EXPORTED(name) __vdso_##name
#define READS_THE_COUNT

#ifdef __mips64
enum { SYS_gettimeofday = 5094, SYS_clock_gettime = 5222, SYS_clock_getres = 5223 };
#define RT_SIGRETURN "5211"
#else
enum {
    SYS_gettimeofday = 4078,
    SYS_clock_gettime = 4263,
    SYS_clock_getres = 4264,
    SYS_clock_gettime64 = 4403
};
#define RT_SIGRETURN "4193"
#endif

// These are o32's sigreturn and then rt_sigreturn. Unwinders recognise a signal frame by exactly these
// instructions.
__asm__(
    ".pushsection .signal_return, \"ax\"\n"
    " addiu $2, $0, 4119\n"
    " syscall\n"
    " addiu $2, $0, " RT_SIGRETURN
    "\n"
    " syscall\n"
    ".popsection");

INLINE long system_call(long number, long first, long second) {
    register long v0 __asm__("$2") = number;
    register long a0 __asm__("$4") = first;
    register long a1 __asm__("$5") = second;
    register long has_failed __asm__("$7");
    __asm__ volatile("syscall"
                     : "+r"(v0), "=r"(has_failed)
                     : "r"(a0), "r"(a1)
                     : "$1", "$3", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15", "$24", "$25", "hi",
                       "lo", "memory");
    return has_failed ? -v0 : v0;
}

INLINE unsigned long program_counter(void) {
    unsigned long pc;
    __asm__(".set push\n.set noreorder\n bal 1f\n nop\n1: move %0, $31\n.set pop" : "=r"(pc) : : "$31");
    return pc;
}

INLINE unsigned read_count(void) {
    unsigned count;
    __asm__ volatile("rdhwr %0, $2" : "=r"(count) : : "memory");
    return count;
}
