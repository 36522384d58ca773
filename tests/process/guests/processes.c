/* fork, wait, job control, and what processes share. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "show.h"

enum { page_size = 4096, long_message = 200000 };

static pid_t start(int (*body)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        _exit(body());
    }
    return child;
}

static int status_of(pid_t child, int options) {
    int status = 0;
    return waitpid(child, &status, options) == child ? status : -1;
}

static volatile int copied = 1;

static int change_copy(void) {
    const int seen = copied;
    copied = 50;
    return seen;
}

static int sleep_for_ever(void) {
    for (;;) {
        pause();
    }
}

static void endings(void) {
    pid_t child = start(change_copy);
    copied = 2;
    SHOW(status_of(child, 0) + copied);
    SHOW(wait(NULL));

    child = start(sleep_for_ever);
    SHOW(waitpid(child, NULL, WNOHANG));
    SHOW(setpgid(child, child) + getpgid(child) - child);
    SHOW(getsid(child) == getsid(0));
    SHOW(kill(child, SIGSTOP));
    SHOW(WSTOPSIG(status_of(child, WUNTRACED)) == SIGSTOP);
    SHOW(kill(child, SIGCONT));
    SHOW(WIFCONTINUED(status_of(child, WCONTINUED)));
    SHOW(kill(-child, SIGUSR1));
    siginfo_t info;
    SHOW(waitid(P_PGID, child, &info, WEXITED | WNOWAIT));
    SHOW(info.si_pid == child && info.si_code == CLD_KILLED);
    SHOW(kill(child, 0));
    SHOW(WTERMSIG(status_of(child, 0)) == SIGUSR1);
    SHOW(kill(child, 0));
}

static int lead_a_session(void) {
    return setsid() == getpid() && getpgrp() == getpid() && setsid() == -1;
}

static void child_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(SIG_BLOCK, &set, NULL);
    const pid_t child = start(lead_a_session);
    siginfo_t info;
    SHOW(sigwaitinfo(&set, &info) == SIGCHLD);
    printf("%d %d %d\n", info.si_pid == child, info.si_code, info.si_status);
    SHOW(status_of(child, 0));

    signal(SIGCHLD, SIG_IGN);
    SHOW(status_of(start(change_copy), 0));
    signal(SIGCHLD, SIG_DFL);
}

static int ends[2];
static char message[long_message];

static int write_message(void) {
    for (int index = 0; index < long_message; ++index) {
        message[index] = (char)(index % 101);
    }
    return write(ends[1], message, sizeof message) == sizeof message;
}

static void pipes(void) {
    SHOW(pipe(ends));
    const pid_t child = start(write_message);
    close(ends[1]);
    int total = 0;
    int wrong = 0;
    for (ssize_t length = 0; (length = read(ends[0], message, 30000)) > 0; total += length) {
        wrong += message[0] != total % 101 || message[length - 1] != (total + length - 1) % 101;
    }
    printf("%d %d %d\n", total, wrong, status_of(child, 0));
}

static struct {
    sem_t asked;
    sem_t answered;
    int value;
}* shared;

static int answer(void) {
    sem_wait(&shared->asked);
    shared->value *= 2;
    return sem_post(&shared->answered);
}

static int file;

static int write_through_own_mapping(void) {
    char* text = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    text[1] = 'B';
    return 0;
}

static void sharing(void) {
    shared = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sem_init(&shared->asked, 1, 0);
    sem_init(&shared->answered, 1, 0);
    const pid_t child = start(answer);
    usleep(5000);
    shared->value = 21;
    sem_post(&shared->asked);
    sem_wait(&shared->answered);
    SHOW(shared->value + status_of(child, 0));

    file = open("mapped", O_RDWR | O_CREAT | O_TRUNC, 0600);
    SHOW(write(file, "abcdef", 6));
    char* text = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    text[0] = 'A';
    SHOW(status_of(start(write_through_own_mapping), 0));
    SHOW(pwrite(file, "C", 1, 2));
    char seen[8] = "";
    SHOW(pread(file, seen, sizeof seen, 0));
    printf("%s %s\n", text, seen);
    text[3] = 'D';
    text[6] = 'x';
    SHOW(munmap(text, page_size) + close(file));

    file = open("mapped", O_RDONLY);
    SHOW(read(file, seen, sizeof seen));
    puts(seen);
    text = mmap(NULL, page_size, PROT_READ, MAP_SHARED, file, 0);
    SHOW(mprotect(text, page_size, PROT_READ | PROT_WRITE));
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    endings();
    child_signals();
    pipes();
    sharing();
    return 0;
}
