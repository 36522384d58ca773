// Linux reads the time in user mode only from the generic timer. No modelled 32-bit Arm core has one, and on
// such a core Linux's vDSO offers only clock_getres.
#pragma once

#define EXPORTED(name) __vdso_##name

enum { SYS_clock_getres = 264 };

INLINE long system_call(long number, long first, long second) {
    register long r7 __asm__("r7") = number;
    register long r0 __asm__("r0") = first;
    register long r1 __asm__("r1") = second;
    __asm__ volatile("svc #0" : "+r"(r0) : "r"(r7), "r"(r1) : "memory");
    return r0;
}
