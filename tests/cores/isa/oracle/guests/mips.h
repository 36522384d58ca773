/* This header adapts the runner to MIPS Linux, o32 and n64. NO_FPU leaves FCSR alone. */
#pragma once

enum {
#ifdef __mips64
    call_read = 5000,
    call_write = 5001,
    call_mmap = 5009,
    call_rt_sigaction = 5013,
    call_setitimer = 5036,
    call_exit = 5058,
    call_sigaltstack = 5129,
    call_set_thread_area = 5242,
#else
    call_exit = 4001,
    call_read = 4003,
    call_write = 4004,
    call_mmap = 4090,
    call_setitimer = 4104,
    call_rt_sigaction = 4194,
    call_sigaltstack = 4206,
    call_set_thread_area = 4283,
#endif
    map_private_anonymous_fixed = 0x812,
};

struct context {
    unsigned long long pc;
    unsigned long long gpr[32];
    unsigned long long fpr[32];
    unsigned long long hi;
    unsigned long long lo;
    unsigned long long fcsr;
    unsigned long long user_local;
    /* These are DSPControl, then HI and LO of accumulators 1 to 3. Only o32 fills them in. */
    unsigned long long dsp[7];
};

/* This is the start of a ucontext. qemu leaves FCSR out of it, so FCSR stays live in the handler. */
struct frame {
    unsigned long before_registers[5];
#ifdef __mips64
    unsigned long long gpr[32];
    unsigned long long fpr[32];
    unsigned long long hi;
    unsigned long long dsp_hi[3];
    unsigned long long lo;
    unsigned long long dsp_lo[3];
    unsigned long long pc;
#else
    unsigned long long mask_and_status;
    unsigned long long pc;
    unsigned long long gpr[32];
    unsigned long long fpr[32];
    unsigned before_dsp_control[4];
    unsigned dsp_control;
    unsigned long long hi;
    unsigned long long lo;
    unsigned accumulators[6];
#endif
};

/* This is a function so that the compiler puts the last two arguments where the ABI wants them. It returns
 * -1 on failure. */
long kernel_entry(long a, long b, long c, long d, long e, long f, long number);
__asm__(
    ".text; .set push; .set noreorder; kernel_entry:\n"
#ifdef __mips64
    "move $2, $10\n"
#else
    "lw $2, 24($sp)\n"
#endif
    "syscall; li $3, -1; jr $ra; movn $2, $3, $7; .set pop");

static long system_call(long number, long a, long b, long c, long d, long e, long f) {
    return kernel_entry(a, b, c, d, e, f, number);
}

static void catch_signals(void (*handler)(int, void*, void*), void* stack, long stack_size) {
    enum { sigill = 4, sigtrap = 5, sigfpe = 8, sigbus = 10, sigsegv = 11, sigvtalrm = 28 };
    enum { sa_siginfo = 8, sa_onstack = 0x08000000, signal_set_size = 16 };
    static const int signals[] = {sigill, sigtrap, sigbus, sigfpe, sigsegv, sigvtalrm};
    const long alternate[] = {(long)stack, stack_size, 0};
    const struct {
        unsigned flags;
        long handler;
        int mask[4];
    } action = {sa_siginfo | sa_onstack, (long)handler, {-1, -1, -1, -1}};
    system_call(call_sigaltstack, (long)alternate, 0, 0, 0, 0, 0);
    for (unsigned index = 0; index < sizeof signals / sizeof *signals; ++index) {
        system_call(call_rt_sigaction, signals[index], (long)&action, 0, signal_set_size, 0, 0);
    }
}

static void save_context(struct context* context, const struct frame* frame) {
    for (int index = 0; index < 32; ++index) {
        context->gpr[index] = frame->gpr[index];
        context->fpr[index] = frame->fpr[index];
    }
    context->pc = frame->pc;
    context->hi = frame->hi;
    context->lo = frame->lo;
#ifndef __mips64
    context->dsp[0] = frame->dsp_control;
    for (int index = 0; index < 6; ++index) {
        context->dsp[1 + index] = frame->accumulators[index];
    }
#endif
#ifndef NO_FPU
    unsigned fcsr;
    __asm__ volatile("cfc1 %0, $31" : "=r"(fcsr));
    context->fcsr = fcsr;
#endif
}

static void load_context(struct frame* frame, const struct context* context) {
    for (int index = 0; index < 32; ++index) {
        frame->gpr[index] = context->gpr[index];
        frame->fpr[index] = context->fpr[index];
    }
    frame->pc = context->pc;
    frame->hi = context->hi;
    frame->lo = context->lo;
#ifndef __mips64
    frame->dsp_control = context->dsp[0];
    for (int index = 0; index < 6; ++index) {
        frame->accumulators[index] = context->dsp[1 + index];
    }
#endif
#ifndef NO_FPU
    __asm__ volatile("ctc1 %0, $31" : : "r"((unsigned)context->fcsr));
#endif
    system_call(call_set_thread_area, context->user_local, 0, 0, 0, 0, 0);
}
