// A process and its child pass a byte to and fro on one CPU, so that most of their time goes to task
// switches.

#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { rounds = 3000 };

static void pass(int from, int to) {
    char byte = 0;
    for (int round = 0; round < rounds; ++round) {
        if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1) {
            exit(EXIT_FAILURE);
        }
    }
}

int main(void) {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(0, &cpus);
    int there[2];
    int back[2];
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0 || pipe(there) != 0 || pipe(back) != 0) {
        return EXIT_FAILURE;
    }
    if (fork() == 0) {
        pass(there[0], back[1]);
        return EXIT_SUCCESS;
    }
    pass(back[0], there[1]);
    return wait(NULL) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
