// The steps that make work to measure. Each does something `times` times, and spins for `turns` turns of an
// empty loop each time. A step that cannot do its work ends the program.
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "steps.h"

enum { most_threads = 16 };

static __attribute__((noinline)) void spin(unsigned long turns) {
    for (; turns > 0; --turns) {
        __asm__ volatile("");
    }
}

static void set_affinity(unsigned long cpus) {
    require(syscall(SYS_sched_setaffinity, 0, sizeof cpus, &cpus) == 0, "sched_setaffinity");
}

static long affinity_step(const char* step, struct results*) {
    set_affinity(option(step, "cpus"));
    return 0;
}

static long spin_step(const char* step, struct results*) {
    spin(option(step, "turns"));
    return 0;
}

static long sleep_step(const char* step, struct results*) {
    const long turns = option(step, "turns");
    const long microseconds = option(step, "us");
    for (long times = option(step, "times"); times > 0; --times) {
        spin(turns);
        require(usleep(microseconds) == 0, "usleep");
    }
    return 0;
}

static long call_step(const char* step, struct results*) {
    const long turns = option(step, "turns");
    for (long times = option(step, "times"); times > 0; --times) {
        spin(turns);
        syscall(SYS_getppid);
    }
    return 0;
}

static void send_byte(int pipe_end) {
    require(write(pipe_end, "x", 1) == 1, "write");
}

static void receive_byte(int pipe_end, char* byte) {
    require(read(pipe_end, byte, 1) == 1, "read");
}

static void close_pipe(const int ends[2]) {
    close(ends[0]);
    close(ends[1]);
}

/// Touches fresh pages. With `kernel`, a call of read() touches them.
static long fault_step(const char* step, struct results*) {
    const long turns = option(step, "turns");
    const long pages = option(step, "times");
    const int in_kernel = option(step, "kernel");
    int ends[2];
    require(pipe(ends) == 0, "pipe");
    char* memory = mmap(NULL, pages * page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    for (long page = 0; page < pages; ++page) {
        spin(turns);
        if (in_kernel) {
            send_byte(ends[1]);
            receive_byte(ends[0], &memory[page * page_bytes]);
        } else {
            memory[page * page_bytes] = 1;
        }
    }
    munmap(memory, pages * page_bytes);
    close_pipe(ends);
    return 0;
}

static int is_new_child(void) {
    const pid_t child = fork();
    require(child >= 0, "fork");
    return child == 0;
}

static void await_child(void) {
    int status = 0;
    require(wait(&status) > 0 && status == 0, "wait");
}

/// Passes a byte to and fro with a child process, which runs on `cpus`.
static long switch_step(const char* step, struct results*) {
    const long turns = option(step, "turns");
    int there[2];
    int back[2];
    require(pipe(there) == 0 && pipe(back) == 0, "pipe");
    const int is_child = is_new_child();
    if (is_child) {
        set_affinity(option(step, "cpus"));
    }
    for (long times = option(step, "times"); times > 0; --times) {
        char byte = 0;
        if (is_child) {
            receive_byte(there[0], &byte);
        }
        spin(turns);
        send_byte(is_child ? back[1] : there[1]);
        if (!is_child) {
            receive_byte(back[0], &byte);
        }
    }
    if (is_child) {
        _exit(0);
    }
    await_child();
    close_pipe(there);
    close_pipe(back);
    return 0;
}

/// Starts `tasks` processes that spin, and waits for them.
static long fork_step(const char* step, struct results*) {
    const long turns = option(step, "turns");
    const long tasks = option(step, "tasks");
    for (long times = option(step, "times"); times > 0; --times) {
        for (long task = 0; task < tasks; ++task) {
            if (is_new_child()) {
                spin(turns);
                _exit(0);
            }
        }
        for (long task = 0; task < tasks; ++task) {
            await_child();
        }
    }
    return 0;
}

static void* spin_in_thread(void* turns) {
    spin((unsigned long)turns);
    return NULL;
}

/// Spins in `tasks` threads, of which the caller is one, and waits for the others.
static long thread_step(const char* step, struct results*) {
    const long turns = option(step, "turns");
    const long tasks = option(step, "tasks");
    if (tasks > most_threads) {
        errx(1, "there can be at most %d threads", most_threads);
    }
    for (long times = option(step, "times"); times > 0; --times) {
        pthread_t threads[most_threads];
        for (long task = 1; task < tasks; ++task) {
            errno = pthread_create(&threads[task], NULL, spin_in_thread, (void*)turns);
            require(errno == 0, "pthread_create");
        }
        spin(turns);
        for (long task = 1; task < tasks; ++task) {
            pthread_join(threads[task], NULL);
        }
    }
    return 0;
}

const struct step_kind work_steps[] = {
    {"affinity", affinity_step}, {"spin", spin_step},     {"sleep", sleep_step},
    {"call", call_step},         {"fault", fault_step},   {"switch", switch_step},
    {"fork", fork_step},         {"thread", thread_step}, {NULL, NULL},
};
