/* This header adapts the runner to 32-bit ARM Linux. */
#pragma once

enum {
    call_exit = 1,
    call_read = 3,
    call_write = 4,
    call_setitimer = 104,
    call_rt_sigaction = 174,
    call_sigaltstack = 186,
    call_mmap = 192,
    call_set_tls = 0xf0005,
    map_private_anonymous_fixed = 0x32,
};

struct context {
    unsigned r[16];
    unsigned cpsr;
    unsigned fpscr;
    unsigned tpidruro;
    unsigned padding;
    unsigned long long d[32];
};

/* This is a ucontext, as far as the VFP registers. */
struct frame {
    unsigned before_registers[8];
    unsigned r[16];
    unsigned cpsr;
    unsigned before_vfp[35];
    unsigned long long d[32];
    unsigned fpscr;
};

static long system_call(long number, long a, long b, long c, long d, long e, long f) {
    register long r0 __asm__("r0") = a;
    register long r1 __asm__("r1") = b;
    register long r2 __asm__("r2") = c;
    register long r3 __asm__("r3") = d;
    register long r4 __asm__("r4") = e;
    register long r5 __asm__("r5") = f;
    register long r7 __asm__("r7") = number;
    __asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r7) : "memory");
    return r0;
}

static void catch_signals(void (*handler)(int, void*, void*), void* stack, long stack_size) {
    enum { sigill = 4, sigtrap = 5, sigbus = 7, sigfpe = 8, sigsegv = 11, sigvtalrm = 26 };
    enum { sa_siginfo = 4, sa_onstack = 0x08000000, signal_set_size = 8 };
    static const int signals[] = {sigill, sigtrap, sigbus, sigfpe, sigsegv, sigvtalrm};
    const long alternate[] = {(long)stack, 0, stack_size};
    const long action[] = {(long)handler, sa_siginfo | sa_onstack, 0, -1, -1};
    system_call(call_sigaltstack, (long)alternate, 0, 0, 0, 0, 0);
    for (unsigned index = 0; index < sizeof signals / sizeof *signals; ++index) {
        system_call(call_rt_sigaction, signals[index], (long)action, 0, signal_set_size, 0, 0);
    }
}

static void save_context(struct context* context, const struct frame* frame) {
    for (int index = 0; index < 16; ++index) {
        context->r[index] = frame->r[index];
    }
    for (int index = 0; index < 32; ++index) {
        context->d[index] = frame->d[index];
    }
    context->cpsr = frame->cpsr;
    context->fpscr = frame->fpscr;
}

static void load_context(struct frame* frame, const struct context* context) {
    for (int index = 0; index < 16; ++index) {
        frame->r[index] = context->r[index];
    }
    for (int index = 0; index < 32; ++index) {
        frame->d[index] = context->d[index];
    }
    frame->cpsr = context->cpsr;
    frame->fpscr = context->fpscr;
    system_call(call_set_tls, context->tpidruro, 0, 0, 0, 0, 0);
}
