/* Ends badly, in the way that its argument names. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "show.h"

static int* volatile nowhere = (int*)8;

static void do_nothing(int signal) {}

void store_through_null(void) {
    *nowhere = 1;
}

void fault_while_blocked(void) {
    sigset_t all;
    sigfillset(&all);
    signal(SIGSEGV, do_nothing);
    sigprocmask(SIG_SETMASK, &all, NULL);
    *nowhere = 2;
}

void jump_to_null(void) {
    ((void (*)(void))nowhere)();
}

void overflow_the_stack(void) {
    volatile char frame[3000];
    frame[0] = 1;
    if (frame[0] != 0) {
        overflow_the_stack();
    }
    frame[1] = 1;
}

void overflow_with_a_handler(void) {
    signal(SIGSEGV, do_nothing);
    overflow_the_stack();
}

void return_from_no_signal(void) {
    __asm__ volatile("mov r0, #8; mov sp, r0; mov r7, %0; svc #0" ::"i"(SYS_sigreturn));
}

void trap(void) {
    __builtin_trap();
}

void sleep_through_an_alarm(void) {
    ualarm(10000, 0);
    sleep(1000);
}

void write_to_a_closed_pipe(void) {
    int ends[2];
    pipe(ends);
    close(ends[0]);
    write(ends[1], "x", 1);
}

void wait_for_ever(void) {
    pause();
}

void wait_for_an_ignored_alarm(void) {
    signal(SIGALRM, SIG_IGN);
    ualarm(1000, 1000);
    pause();
}

void stop(void) {
    raise(SIGSTOP);
}

#define ENDING(function) {#function, function}

static const struct {
    const char* name;
    void (*function)(void);
} endings[] = {
    ENDING(store_through_null),
    ENDING(fault_while_blocked),
    ENDING(jump_to_null),
    ENDING(overflow_the_stack),
    ENDING(overflow_with_a_handler),
    ENDING(return_from_no_signal),
    ENDING(trap),
    ENDING(abort),
    ENDING(sleep_through_an_alarm),
    ENDING(write_to_a_closed_pipe),
    ENDING(wait_for_ever),
    ENDING(wait_for_an_ignored_alarm),
    ENDING(stop),
};

int main(int argc, char** argv) {
    for (unsigned index = 0; index < sizeof(endings) / sizeof(endings[0]); ++index) {
        if (strcmp(argv[1], endings[index].name) == 0) {
            endings[index].function();
        }
    }
    return 0;
}
