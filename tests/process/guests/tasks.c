/* What qemu-user cannot show, one case to a run: the first argument names it. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "show.h"

enum { page_size = 4096, most_threads = 8, millisecond = 1000000 };

static const char self[] = "/proc/self/exe";
static char** arguments;

static pthread_t start(void* (*body)(void*), intptr_t argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, body, (void*)argument);
    return thread;
}

static intptr_t join(pthread_t thread) {
    void* result = NULL;
    pthread_join(thread, &result);
    return (intptr_t)result;
}

static void pin(int cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

static long long nanoseconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000LL * millisecond + time.tv_nsec;
}

static void work(int rounds) {
    for (volatile int round = 0; round < rounds; ++round) {
    }
}

static int next_status(void) {
    int status = 0;
    return wait(&status) < 0 ? -1 : status;
}

static pthread_spinlock_t spin_lock;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t all_here = PTHREAD_COND_INITIALIZER;
static int present;
static atomic_int added;
static int spun;
static int locked;
static unsigned order;

static void* contend(void* index) {
    pthread_mutex_lock(&mutex);
    ++present;
    pthread_cond_broadcast(&all_here);
    while (present < most_threads) {
        pthread_cond_wait(&all_here, &mutex);
    }
    pthread_mutex_unlock(&mutex);
    for (int round = 0; round < 20000; ++round) {
        atomic_fetch_add(&added, 1);
    }
    for (int round = 0; round < 2000; ++round) {
        while (pthread_spin_trylock(&spin_lock) != 0) {
            work(20);
            sched_yield();
        }
        ++spun;
        pthread_spin_unlock(&spin_lock);
        pthread_mutex_lock(&mutex);
        ++locked;
        order = order * 31 + (uintptr_t)index;
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static void contention(void) {
    pthread_spin_init(&spin_lock, 0);
    pthread_t threads[most_threads];
    for (int index = 0; index < most_threads; ++index) {
        threads[index] = start(contend, index);
    }
    for (int index = 0; index < most_threads; ++index) {
        join(threads[index]);
    }
    printf("%d %d %d, in the order %x\n", added, spun, locked, order);
}

static void migration(void) {
    for (int step = 1; step <= 4; ++step) {
        pin(step % 4);
        printf("%d ", sched_getcpu());
    }
}

static volatile int stop;

static void* spin(void* nice_value) {
    setpriority(PRIO_PROCESS, 0, (intptr_t)nice_value);
    while (!stop) {
    }
    return (void*)(intptr_t)(nanoseconds(CLOCK_THREAD_CPUTIME_ID) / millisecond);
}

/* Each further argument is a thread's niceness. Prints their milliseconds of CPU time in one second. */
static void shares(void) {
    pthread_t threads[most_threads];
    int count = 0;
    for (; arguments[count] != NULL; ++count) {
        threads[count] = start(spin, atoi(arguments[count]));
    }
    sleep(1);
    stop = 1;
    for (int index = 0; index < count; ++index) {
        printf("%d ", (int)join(threads[index]));
    }
}

static volatile int* watched;
static volatile int stage;

static void* read_for_ever(void* unused) {
    pin(1);
    while (*watched == 0) {
        stage = 1;
    }
    return unused;
}

static void unmap_under_a_thread(void) {
    pin(0);
    watched = mmap(NULL, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const pthread_t thread = start(read_for_ever, 0);
    while (stage == 0) {
    }
    munmap((void*)watched, page_size);
    join(thread);
}

static void write_function(uint32_t* code, uint32_t value) {
#if defined(__aarch64__)
    code[0] = 0x52800000 | value << 5; /* mov w0, #value */
    code[1] = 0xd65f03c0;              /* ret */
#elif defined(__arm__)
    code[0] = 0xe3a00000 | value; /* mov r0, #value */
    code[1] = 0xe12fff1e;         /* bx lr */
#else
    code[0] = 0x03e00008;         /* jr ra */
    code[1] = 0x24020000 | value; /* li v0, value */
#endif
    __builtin___clear_cache((char*)code, (char*)(code + 2));
}

static void* call_until_changed(void* code) {
    pin(1);
    int value = 0;
    while ((value = ((int (*)(void))code)()) == 1) {
        stage = 1;
    }
    return (void*)(intptr_t)value;
}

static void rewrite_under_a_thread(void) {
    pin(0);
    uint32_t* code =
        mmap(NULL, page_size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    write_function(code, 1);
    const pthread_t thread = start(call_until_changed, (intptr_t)code);
    while (stage == 0) {
    }
    write_function(code, 2);
    SHOW(join(thread));
}

static void* lock(void* which) {
    pthread_mutex_lock(which);
    return NULL;
}

static void deadlock(void) {
    if (fork() == 0) {
        pause();
    }
    pthread_mutex_lock(&mutex);
    join(start(lock, (intptr_t)&mutex));
}

static void robust_lock(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &attributes);
    join(start(lock, (intptr_t)&mutex));
    SHOW(pthread_mutex_lock(&mutex) == EOWNERDEAD);
}

static void task_limit(void) {
    int count = 1;
    pid_t child = 0;
    while ((child = vfork()) > 0) {
        ++count;
    }
    if (child == 0) {
        _exit(0);
    }
    printf("%d %s\n", count, strerrorname_np(errno));
}

static void orphans(void) {
    if (fork() == 0) {
        if (fork() == 0) {
            usleep(10000);
            SHOW(getppid());
            start(spin, 0);
            spin(0);
        }
        while (nanoseconds(CLOCK_PROCESS_CPUTIME_ID) < 2 * millisecond) {
            work(10000);
        }
        _exit(3);
    }
    SHOW(next_status());
    SHOW(next_status());
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    SHOW((usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000);
    usleep(50000);
}

static void report(void) {
    char name[16];
    prctl(PR_GET_NAME, name);
    printf("%s, main thread %d, descriptors %d %d:", name, getpid() == gettid(), fcntl(10, F_GETFD),
           fcntl(11, F_GETFD));
    for (char** next = arguments; *next != NULL; ++next) {
        printf(" %s", *next);
    }
    puts("");
}

static void* replace_program(void* unused) {
    execl(self, "guest", "report", "from a thread", NULL);
    return unused;
}

static int spawn(const char* path) {
    pid_t child = 0;
    char* words[] = {"guest", "report", "spawned", NULL};
    errno = posix_spawn(&child, path, NULL, NULL, words, environ);
    return errno != 0 ? -1 : next_status();
}

static void programs(void) {
    fcntl(1, F_DUPFD, 10);
    fcntl(1, F_DUPFD_CLOEXEC, 11);
    SHOW(spawn(self));
    SHOW(spawn("absent"));
    SHOW(spawn("./script"));
    SHOW(spawn("/bin/true"));
    start(spin, 0);
    join(start(replace_program, 0));
}

static void timer_slack(void) {
    SHOW(prctl(PR_GET_TIMERSLACK));
    prctl(PR_SET_TIMERSLACK, 5 * millisecond);
    if (fork() == 0) {
        const long long before = nanoseconds(CLOCK_MONOTONIC);
        usleep(1000);
        SHOW((nanoseconds(CLOCK_MONOTONIC) - before) / millisecond);
        prctl(PR_SET_TIMERSLACK, 0);
        SHOW(prctl(PR_GET_TIMERSLACK));
        _exit(0);
    }
    next_status();
}

#define CASE(function) {#function, function}

static const struct {
    const char* name;
    void (*function)(void);
} cases[] = {
    CASE(contention),
    CASE(migration),
    CASE(shares),
    CASE(unmap_under_a_thread),
    CASE(rewrite_under_a_thread),
    CASE(deadlock),
    CASE(robust_lock),
    CASE(task_limit),
    CASE(orphans),
    CASE(timer_slack),
    CASE(report),
    CASE(programs),
};

int main(int count, char** words) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    arguments = words + 2;
    for (size_t index = 0; count > 1 && index < sizeof cases / sizeof *cases; ++index) {
        if (strcmp(words[1], cases[index].name) == 0) {
            cases[index].function();
            return 0;
        }
    }
    return 1;
}
