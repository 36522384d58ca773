/* The calls, numbers and structures in which Linux's ports differ most. */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

#include "show.h"

static sigjmp_buf escape;

static void leave(int signal, siginfo_t* info, void* context) {
    printf("signal %s\n", sigabbrev_np(signal));
    siglongjmp(escape, 1);
}

static void raise_each_signal(void) {
    const int signals[] = {SIGBUS,  SIGSYS,  SIGUSR1, SIGUSR2, SIGCHLD,   SIGPWR,  SIGWINCH, SIGURG, SIGIO,
                           SIGTSTP, SIGCONT, SIGTTIN, SIGTTOU, SIGVTALRM, SIGPROF, SIGXCPU,  SIGXFSZ};
    SHOW(raise(SIGCHLD) + raise(SIGWINCH) + raise(SIGURG) + raise(SIGCONT));
    SHOW((long)signal(SIGSTOP, SIG_IGN));
    for (unsigned index = 0; index < sizeof(signals) / sizeof(signals[0]); ++index) {
        struct sigaction action = {.sa_sigaction = leave, .sa_flags = SA_SIGINFO | SA_RESTART};
        sigaddset(&action.sa_mask, SIGUSR2);
        sigaction(signals[index], &action, NULL);
        if (sigsetjmp(escape, 1) == 0) {
            raise(signals[index]);
        }
    }
    struct sigaction old;
    sigaction(SIGUSR1, NULL, &old);
    SHOW(old.sa_sigaction == leave && sigismember(&old.sa_mask, SIGUSR2));
    SHOW(old.sa_flags & (SA_SIGINFO | SA_RESTART | SA_NOCLDWAIT));
}

static void pass_wide_arguments(void) {
    const int file = open("wide", O_WRONLY | O_CREAT | O_APPEND, 0600);
    struct stat status;
    SHOW(fcntl(file, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK));
    SHOW(truncate("wide", (3LL << 32) + 5) + fstat(file, &status));
    SHOW(status.st_size);
    SHOW(mkdir("full", 0700) + rename("wide", "full/wide"));
    SHOW(rmdir("full"));
    SHOW(unlink("full/wide") + rmdir("full") + close(file));
}

/* glibc prefers statx, so this is the way to the port's own structure. */
static void show_raw_status(void) {
    unsigned words[64] = {0};
    const int file = open("status", O_WRONLY | O_CREAT, 0640);
    SHOW(ftruncate(file, 0x123456789) + unlink("status"));
#ifdef SYS_fstat64
    SHOW(syscall(SYS_fstat64, file, words));
#else
    SHOW(syscall(SYS_fstat, file, words));
#endif
    for (int index = 0; index < 64; ++index) {
        if (words[index] == 0x23456789 || words[index] == (S_IFREG | 0640)) {
            printf("%#x in word %d\n", words[index], index);
        }
    }
}

static void ask_a_terminal(void) {
    const int terminal = open("/dev/ptmx", O_RDWR | O_NOCTTY);
    struct termios settings;
    SHOW(tcgetattr(terminal, &settings));
    SHOW(settings.c_lflag & (ICANON | ECHO | IEXTEN | TOSTOP));
    printf("%d %d %d\n", settings.c_cc[VINTR], settings.c_cc[VEOF], settings.c_cc[VMIN]);
    SHOW(ioctl(terminal, TIOCGWINSZ, &(struct winsize){0}));
}

int main(void) {
    raise_each_signal();
    pass_wide_arguments();
    show_raw_status();
    ask_a_terminal();
    struct rlimit limit = {20, 30};
    SHOW(setrlimit(RLIMIT_NOFILE, &limit) + getrlimit(RLIMIT_NOFILE, &limit));
    SHOW(limit.rlim_max);
    SHOW(dup2(0, 20));
    SHOW(syscall(SYS_getpid) == getpid());
    return 0;
}
