/* Handlers, masks, frames and the calls that a signal interrupts. */
#include <fenv.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "machine.h"
#include "show.h"

static volatile int calls;
static int pipe_ends[2];
static char alternate[65536];
static sigjmp_buf escape;

static void install(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = flags};
    sigaddset(&action.sa_mask, SIGHUP);
    sigaction(signal, &action, NULL);
}

static int is_blocked(int signal) {
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, signal);
}

static void describe(int signal, siginfo_t* info, void* context) {
    const char here = 0;
    printf("signal %d code %d own %d value %d, blocked %d %d before %d, alternate %d\n", signal,
           info->si_code, info->si_pid == getpid(), info->si_code == SI_QUEUE ? info->si_value.sival_int : 0,
           is_blocked(signal), is_blocked(SIGHUP), sigismember(&((ucontext_t*)context)->uc_sigmask, signal),
           &here >= alternate && &here < alternate + sizeof(alternate));
}

static void alarm_in(long microseconds, long interval) {
    const struct itimerval setting = {{0, interval}, {0, microseconds}};
    setitimer(ITIMER_REAL, &setting, NULL);
}

static void send_to_self(void) {
    install(SIGUSR1, describe, SA_SIGINFO);
    kill(getpid(), SIGUSR1);
    install(SIGUSR1, describe, SA_SIGINFO | SA_NODEFER | SA_RESETHAND);
    raise(SIGUSR1);
    SHOW(signal(SIGUSR1, SIG_IGN) == SIG_DFL);
    SHOW(raise(SIGUSR1) + raise(SIGCHLD));
    SHOW((long)signal(SIGKILL, SIG_IGN));
    SHOW(kill(getpid(), 129));
}

static void block_and_queue(void) {
    sigset_t all;
    sigset_t none;
    sigset_t pending;
    sigfillset(&all);
    sigemptyset(&none);
    install(SIGUSR2, describe, SA_SIGINFO);
    install(SIGRTMIN, describe, SA_SIGINFO);
    sigprocmask(SIG_SETMASK, &all, NULL);
    raise(SIGUSR2);
    raise(SIGUSR2);
    sigpending(&pending);
    SHOW(sigismember(&pending, SIGUSR2));
    SHOW(sigsuspend(&none));
    SHOW(is_blocked(SIGUSR2));
    for (int value = 1; value <= 3; ++value) {
        sigqueue(getpid(), SIGRTMIN, (union sigval){value});
    }
    siginfo_t info;
    SHOW(sigwaitinfo(&all, &info));
    SHOW(info.si_value.sival_int);
    sigprocmask(SIG_SETMASK, &none, NULL);
    SHOW(sigtimedwait(&all, NULL, &(struct timespec){0, 1000000}));
}

static void step_over(int signal, siginfo_t* info, void* context) {
    mcontext_t* machine = &((ucontext_t*)context)->uc_mcontext;
#ifndef __mips__ /* where Linux gives no address */
    printf("signal %d there %d\n", signal, (unsigned long)info->si_addr == CONTEXT_PC(machine));
#endif
    CONTEXT_KEPT(machine) += 100;
    CONTEXT_PC(machine) += INSTRUCTION_SIZE(machine);
}

static void edit_the_context(void) {
    install(SIGILL, step_over, SA_SIGINFO);
    register int value __asm__(KEPT_REGISTER) = 23;
    __asm__ volatile(UNDEFINED_INSTRUCTION : "+r"(value));
    const int edited = value;
    SHOW(edited);
}

static void spoil_registers(int signal, siginfo_t* info, void* context) {
    SPOIL_REGISTERS();
    fesetround(FE_UPWARD);
    ++calls;
}

static double sum_a_series(void) {
    double sum = 0;
    for (volatile int term = 1; term < 20000; ++term) {
        sum += (term % 3 != 0 ? 1.0 : -2.5) / term;
    }
    return sum;
}

static void interrupt_arithmetic(void) {
    const double expected = sum_a_series();
    int wrong = 0;
    install(SIGALRM, spoil_registers, 0);
    alarm_in(300, 300);
    for (calls = 0; calls < 50;) {
        wrong += sum_a_series() != expected;
    }
    alarm_in(0, 0);
    SHOW(wrong);
}

/* Only its second call gives the reader something, so that a read has to be restarted to succeed. */
static void feed_the_pipe(int signal, siginfo_t* info, void* context) {
    if (++calls == 2) {
        write(pipe_ends[1], "x", 1);
    }
}

static void do_nothing(int signal, siginfo_t* info, void* context) {}

static void interrupt_calls(void) {
    char byte = 0;
    pipe(pipe_ends);
    install(SIGALRM, do_nothing, 0);
    alarm_in(5000, 5000);
    SHOW(read(pipe_ends[0], &byte, 1));
    calls = 0;
    install(SIGALRM, feed_the_pipe, SA_RESTART);
    SHOW(read(pipe_ends[0], &byte, 1));
    SHOW(pause());
    struct timespec left;
    SHOW(nanosleep(&(struct timespec){1000, 0}, &left));
    SHOW(left.tv_sec > 900 && left.tv_sec <= 1000);
    alarm_in(0, 0);
}

/* On MIPS no handler has one. */
static void return_without_a_restorer(void) {
#ifndef __mips__
    const unsigned long action[5] = {(unsigned long)describe, SA_SIGINFO};
    syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8);
    SHOW(raise(SIGUSR1));
#endif
}

static void leave_the_overflow(int signal, siginfo_t* info, void* context) {
    stack_t stack;
    sigaltstack(NULL, &stack);
    SHOW(stack.ss_flags);
    SHOW(sigaltstack(&stack, NULL));
    siglongjmp(escape, 1);
}

static int descend(int depth) {
    volatile char frame[3000];
    frame[0] = 1;
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void use_the_alternate_stack(void) {
    SHOW(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = 100}, NULL));
    SHOW(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof(alternate)}, NULL));
    install(SIGUSR1, describe, SA_SIGINFO | SA_ONSTACK);
    raise(SIGUSR1);
    install(SIGSEGV, leave_the_overflow, SA_ONSTACK);
    if (sigsetjmp(escape, 1) == 0) {
        SHOW(descend(0));
    }
}

int main(void) {
    send_to_self();
    block_and_queue();
    edit_the_context();
    interrupt_arithmetic();
    interrupt_calls();
    return_without_a_restorer();
    use_the_alternate_stack();
    return 0;
}
