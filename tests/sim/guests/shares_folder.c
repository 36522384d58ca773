/* Does one thing, which its first argument names, with the working folder or the standard streams. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Two builds differ in this function's name, and in the work that it does. */
#ifndef WORK
#define WORK first_build
#define ROUNDS 20000000
#endif

__attribute__((noinline)) void WORK(void) {
    for (long round = 0; round < ROUNDS; ++round) {
        __asm__ volatile("");
    }
}

/* It fails if any other run has had the same pid. */
static int claim_pid(void) {
    char name[32];
    sprintf(name, "claimed.%d", getpid());
    return open(name, O_WRONLY | O_CREAT | O_EXCL, 0600) < 0;
}

static int claim_pids(void) {
    if (fork() == 0) {
        return claim_pid();
    }
    int status = 0;
    wait(&status);
    return status != 0 || claim_pid();
}

static int count_lines(void) {
    int lines = 0;
    for (int letter; (letter = getchar()) != EOF;) {
        lines += letter == '\n';
    }
    return lines;
}

/* This gives the test its moment to replace files. */
static void wait_for_test(void) {
    close(open("started", O_WRONLY | O_CREAT, 0600));
    while (access("go", F_OK) != 0) {
        usleep(1000);
    }
}

int main(int argc, char** argv) {
    const char* what = argc > 1 ? argv[1] : "";
    if (strcmp(what, "pids") == 0) {
        return claim_pids();
    }
    if (strcmp(what, "lines") == 0) {
        return count_lines();
    }
    if (strcmp(what, "wait") == 0) {
        wait_for_test();
    }
    WORK();
    if (strcmp(what, "deadlock") == 0) {
        pause();
    }
    if (strcmp(what, "reserve") == 0) {
        posix_fallocate(creat("big", 0600), 0, 1L << 40);
    }
    puts("from the guest");
    return 0;
}
