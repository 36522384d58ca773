// A program to debug. Its argument says what it does.

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int total = 5;
int handled;
volatile int spins = 1;
char untouched[3 * 4096] = {[2 * 4096] = 77};
char* shared;

__attribute__((noinline)) double scale(double value, int factor) {
    return value * factor;
}

__attribute__((noinline)) int twice(int value) {
    return 2 * value;
}

__attribute__((noinline)) void add(int amount) {
    total += amount;
}

__attribute__((noinline)) void done(void) {
    __asm__ volatile("");
}

static int compute(void) {
    shared = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const double scaled = scale(1.5, 4);
    for (int round = 1; round <= 3; ++round) {
        add(round);
    }
    for (volatile unsigned turn = 0; turn < 100000000; ++turn) {
    }
    done();
    printf("%g %d %d\n", scaled, total, untouched[2 * 4096] + shared[0]);
    return total;
}

static pthread_barrier_t all_there;

static void* work(void* unused) {
    pthread_barrier_wait(&all_there);
    for (int round = 0; round < 10; ++round) {
        for (volatile int turn = 0; turn < 20000; ++turn) {
        }
        twice(round);
    }
    return unused;
}

static int run_threads(void) {
    pthread_t threads[3];
    pthread_barrier_init(&all_there, 0, 3);
    for (int index = 0; index < 3; ++index) {
        pthread_create(&threads[index], 0, work, 0);
    }
    for (int index = 0; index < 3; ++index) {
        pthread_join(threads[index], 0);
    }
    done();
    return 0;
}

static void handle(int number) {
    handled += number == SIGUSR1 ? 1 : 10;
}

static int take_signals(void) {
    signal(SIGUSR1, handle);
    signal(SIGUSR2, handle);
    raise(SIGUSR1);
    raise(SIGUSR1);
    done();
    return handled;
}

static int fork_and_execute(char* path) {
    int status = 0;
    if (fork() == 0) {
        _exit(twice(4));
    }
    wait(&status);
    printf("child %d\n", WEXITSTATUS(status));
    fflush(stdout);
    return execl(path, path, "twice", (char*)0);
}

int main(int count, char** arguments) {
    const char* mode = count > 1 ? arguments[1] : "";
    if (strcmp(mode, "threads") == 0) {
        return run_threads();
    }
    if (strcmp(mode, "signals") == 0) {
        return take_signals();
    }
    if (strcmp(mode, "family") == 0) {
        return fork_and_execute(arguments[0]);
    }
    if (strcmp(mode, "twice") == 0) {
        return twice(21);
    }
    if (strcmp(mode, "crash") == 0) {
        return *(volatile int*)shared;
    }
    if (strcmp(mode, "hang") == 0) {
        return pause();
    }
    if (strcmp(mode, "spin") == 0) {
        while (spins) {
        }
        return 3;
    }
    return compute();
}
