/* This header adapts the runner to AArch64 Linux. */
#pragma once

enum {
    call_read = 63,
    call_write = 64,
    call_exit = 93,
    call_setitimer = 103,
    call_sigaltstack = 132,
    call_rt_sigaction = 134,
    call_mmap = 222,
    map_private_anonymous_fixed = 0x32,
};

struct context {
    unsigned long x_and_sp[32];
    unsigned long pc;
    unsigned long tpidr;
    unsigned nzcv;
    unsigned fpsr;
    unsigned fpcr;
    unsigned padding;
    unsigned long v[64];
};

/* This is a ucontext, as far as the vector registers. */
struct frame {
    unsigned long before_registers[23];
    unsigned long x_and_sp[32];
    unsigned long pc;
    unsigned long pstate;
    unsigned long before_fpsimd[2];
    unsigned fpsr;
    unsigned fpcr;
    unsigned long v[64];
};

static long system_call(long number, long a, long b, long c, long d, long e, long f) {
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
    return x0;
}

static void catch_signals(void (*handler)(int, void*, void*), void* stack, long stack_size) {
    enum { sigill = 4, sigtrap = 5, sigbus = 7, sigfpe = 8, sigsegv = 11, sigvtalrm = 26 };
    enum { sa_siginfo = 4, sa_onstack = 0x08000000, signal_set_size = 8 };
    static const int signals[] = {sigill, sigtrap, sigbus, sigfpe, sigsegv, sigvtalrm};
    const long alternate[] = {(long)stack, 0, stack_size};
    const long action[] = {(long)handler, sa_siginfo | sa_onstack, 0, -1};
    system_call(call_sigaltstack, (long)alternate, 0, 0, 0, 0, 0);
    for (unsigned index = 0; index < sizeof signals / sizeof *signals; ++index) {
        system_call(call_rt_sigaction, signals[index], (long)action, 0, signal_set_size, 0, 0);
    }
}

static void save_context(struct context* context, const struct frame* frame) {
    for (int index = 0; index < 32; ++index) {
        context->x_and_sp[index] = frame->x_and_sp[index];
    }
    for (int index = 0; index < 64; ++index) {
        context->v[index] = frame->v[index];
    }
    context->pc = frame->pc;
    context->nzcv = frame->pstate;
    context->fpsr = frame->fpsr;
    context->fpcr = frame->fpcr;
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(context->tpidr));
}

static void load_context(struct frame* frame, const struct context* context) {
    for (int index = 0; index < 32; ++index) {
        frame->x_and_sp[index] = context->x_and_sp[index];
    }
    for (int index = 0; index < 64; ++index) {
        frame->v[index] = context->v[index];
    }
    frame->pc = context->pc;
    frame->pstate = context->nzcv;
    frame->fpsr = context->fpsr;
    frame->fpcr = context->fpcr;
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(context->tpidr));
}
