/* A guest that uses these checks holds Linux's answers itself, so it can run natively as well as on any port.
 * It runs the parts that its arguments name, and prints only what is wrong. */
#pragma once

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int checks_made;
static int checks_failed;

static inline void expect_at(int line, const char* text, long long value, long long wanted) {
    ++checks_made;
    if (value != wanted) {
        ++checks_failed;
        printf("line %d: %s is %lld, not %lld (errno %d)\n", line, text, value, wanted, errno);
        fflush(stdout);
    }
}

#define EXPECT(expression, wanted) expect_at(__LINE__, #expression, (long long)(expression), wanted)
#define FAILS(call, error) expect_at(__LINE__, "errno of " #call, (long)(call) == -1 ? errno : 0, error)
/* Runs the statements in a child, whose status says whether its checks held. */
#define IN_CHILD(...)             \
    ({                            \
        pid_t child_ = fork();    \
        if (child_ == 0) {        \
            checks_failed = 0;    \
            __VA_ARGS__;          \
            _exit(checks_failed); \
        }                         \
        child_;                   \
    })

static inline int status_of(pid_t child) {
    int status = -1;
    waitpid(child, &status, __WALL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* Waits until the file has one of `awaited`, or does not wait if that is 0, and returns its events. */
static inline int events_of(int file, int awaited) {
    struct pollfd request = {file, awaited};
    poll(&request, 1, awaited != 0 ? 5000 : 0);
    request.events = POLLIN | POLLOUT | POLLPRI | POLLRDHUP;
    poll(&request, 1, 0);
    return request.revents;
}

struct part {
    const char* name;
    void (*run)(void);
};

#define PART(name) {#name, name}

static inline int run_parts(const struct part* parts, char** names) {
    for (; *names != NULL; ++names) {
        const struct part* part = parts;
        while (strcmp(part->name, *names) != 0) {
            ++part;
        }
        part->run();
    }
    printf("%d of %d checks failed\n", checks_failed, checks_made);
    return checks_failed != 0;
}
