/* Threads and what they synchronise with. What it prints does not depend on how they interleave. */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "show.h"

enum { thread_count = 6, rounds = 2000, page_size = 4096 };

static pthread_t start(void* (*body)(void*), void* argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, body, argument);
    return thread;
}

static intptr_t join(pthread_t thread) {
    void* result = NULL;
    pthread_join(thread, &result);
    return (intptr_t)result;
}

static long run_all(void* (*body)(void*)) {
    pthread_t threads[thread_count];
    for (intptr_t index = 0; index < thread_count; ++index) {
        threads[index] = start(body, (void*)index);
    }
    long sum = 0;
    for (int index = 0; index < thread_count; ++index) {
        sum += join(threads[index]);
    }
    return sum;
}

static pthread_barrier_t barrier;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t inheriting_mutex;
static __thread intptr_t own = 100;
static atomic_int added;
static int locked;
static int inherited;

static void* contend(void* index) {
    own += (intptr_t)index;
    pthread_barrier_wait(&barrier);
    for (int round = 0; round < rounds; ++round) {
        atomic_fetch_add(&added, 1);
        pthread_mutex_lock(&mutex);
        ++locked;
        pthread_mutex_unlock(&mutex);
    }
    for (int round = 0; round < 10; ++round) {
        pthread_mutex_lock(&inheriting_mutex);
        const int seen = inherited;
        usleep(50);
        inherited = seen + 1;
        pthread_mutex_unlock(&inheriting_mutex);
    }
    return (void*)own;
}

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static int turn;

static void* take_turns(void* index) {
    pthread_mutex_lock(&mutex);
    for (int round = 0; round < 5; ++round) {
        while (turn % thread_count != (intptr_t)index) {
            pthread_cond_wait(&changed, &mutex);
        }
        printf("%d ", turn++);
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void locks(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    SHOW(pthread_mutex_init(&inheriting_mutex, &attributes));
    pthread_barrier_init(&barrier, NULL, thread_count);
    SHOW(run_all(contend));
    printf("%d %d %d %d\n", (int)own, added, locked, inherited);
    SHOW(run_all(take_turns));

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    pthread_mutex_lock(&mutex);
    SHOW(pthread_cond_timedwait(&changed, &mutex, &now) == ETIMEDOUT);
    pthread_mutex_unlock(&mutex);
}

static int first_word;
static int second_word;

static long futex(int* word, int operation, int value, long second_value, int last) {
    return syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, second_value, &second_word, last);
}

static void* wait_for_bit(void* index) {
    return (void*)futex(&first_word, FUTEX_WAIT_BITSET, 0, 0, 1 << (intptr_t)index);
}

static void futexes(void) {
    SHOW(futex(&first_word, FUTEX_WAIT, 1, 0, 0));
    SHOW(futex(&first_word, FUTEX_CMP_REQUEUE, 0, 1, 1));
    const pthread_t waiters[] = {start(wait_for_bit, (void*)0), start(wait_for_bit, (void*)1),
                                 start(wait_for_bit, (void*)2)};
    for (long moved = 0; moved < 3; usleep(100)) {
        moved += futex(&first_word, FUTEX_CMP_REQUEUE, 0, 3, 0);
    }
    SHOW(futex(&first_word, FUTEX_WAKE, 3, 0, 0));
    SHOW(futex(&second_word, FUTEX_WAKE_BITSET, 3, 0, 1 << 1));
    SHOW(join(waiters[1]));
    SHOW(futex(&first_word, FUTEX_WAKE_OP, 1, 2, FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_NE, 0)));
    SHOW(futex(&first_word, FUTEX_WAKE_OP, 1, 2, FUTEX_OP(FUTEX_OP_XOR, 3, FUTEX_OP_CMP_EQ, 5)));
    SHOW(second_word + join(waiters[0]) + join(waiters[2]));
}

static sem_t ready;
static __thread volatile sig_atomic_t caught;

static void catch (int signal) {
    caught = signal;
}

static void* await_signal(void* unused) {
    sigset_t none;
    sigemptyset(&none);
    sigsuspend(&none);
    return caught == SIGUSR1 ? &ready : unused;
}

static void* spin_until_signal(void* unused) {
    sem_post(&ready);
    while (!caught) {
    }
    return unused;
}

static void* sleep_for_ever(void* unused) {
    sem_post(&ready);
    pause();
    return unused;
}

static void signals(void) {
    signal(SIGUSR1, catch);
    signal(SIGUSR2, catch);
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    pthread_t thread = start(await_signal, NULL);
    kill(getpid(), SIGUSR1);
    SHOW(join(thread) != 0);

    thread = start(spin_until_signal, NULL);
    sem_wait(&ready);
    SHOW(pthread_kill(thread, SIGUSR2) + join(thread) + caught);

    thread = start(sleep_for_ever, NULL);
    sem_wait(&ready);
    SHOW(pthread_cancel(thread));
    SHOW(join(thread) == (intptr_t)PTHREAD_CANCELED);
}

static void* map_and_unmap(void* index) {
    intptr_t wrong = 0;
    for (int round = 0; round < 20; ++round) {
        volatile intptr_t* page =
            mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        wrong += *page != 0;
        *page = (intptr_t)index + 1;
        sched_yield();
        wrong += *page != (intptr_t)index + 1;
        munmap((void*)page, page_size);
    }
    return (void*)wrong;
}

static void* outlive(void* main_thread) {
    join(*(pthread_t*)main_thread);
    puts("the main thread has gone");
    return NULL;
}

int main(void) {
    sem_init(&ready, 0, 0);
    locks();
    futexes();
    signals();
    SHOW(run_all(map_and_unmap));
    static pthread_t self;
    self = pthread_self();
    start(outlive, &self);
    pthread_exit(NULL);
}
