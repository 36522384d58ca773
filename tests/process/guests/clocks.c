/* Clocks, sleeps and timers. Only what holds at any speed is shown. */
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "show.h"

enum { millisecond = 1000000 };

static volatile int calls;

static long long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static struct timespec in_20_ms(clockid_t clock) {
    const long long time = now(clock) + 20 * millisecond;
    return (struct timespec){time / 1000000000, time % 1000000000};
}

static void count(int signal) {
    ++calls;
}

static void sleep_in_every_way(void) {
    const long long start = now(CLOCK_MONOTONIC);
    SHOW(usleep(20000));
    SHOW(syscall(SYS_nanosleep, &(struct timespec){0, 20 * millisecond}, NULL));
    struct timespec deadline = in_20_ms(CLOCK_REALTIME);
    SHOW(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL));
    SHOW(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL));
    struct timeval timeout = {0, 20000};
    SHOW(select(0, NULL, NULL, NULL, &timeout));
    SHOW(timeout.tv_usec);
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    deadline = in_20_ms(CLOCK_REALTIME);
    SHOW(sem_timedwait(&semaphore, &deadline));
    SHOW(now(CLOCK_MONOTONIC) - start >= 100 * millisecond);
    SHOW(nanosleep(&(struct timespec){0, 1000 * millisecond}, NULL));
    SHOW(clock_gettime(99, &deadline));
}

static void use_a_posix_timer(void) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1, .sigev_value = {77}};
    timer_t timer;
    SHOW(timer_create(CLOCK_MONOTONIC, &event, &timer));
    struct itimerspec setting = {{0, 2 * millisecond}, {0, 2 * millisecond}};
    SHOW(timer_settime(timer, 0, &setting, NULL));
    usleep(21000);
    siginfo_t info;
    SHOW(sigwaitinfo(&wanted, &info));
    printf("code %d value %d\n", info.si_code, info.si_value.sival_int);
    SHOW(timer_getoverrun(timer) >= 9);
    SHOW(sigwaitinfo(&wanted, &info));
    SHOW(timer_gettime(timer, &setting) + setting.it_interval.tv_nsec);
    SHOW(timer_delete(timer));
}

static void use_interval_timers(void) {
    SHOW(alarm(1000));
    SHOW(alarm(0) > 900);
    const int kinds[][2] = {{ITIMER_REAL, SIGALRM}, {ITIMER_VIRTUAL, SIGVTALRM}, {ITIMER_PROF, SIGPROF}};
    for (int kind = 0; kind < 3; ++kind) {
        const long long start = now(CLOCK_MONOTONIC);
        signal(kinds[kind][1], count);
        calls = 0;
        setitimer(kinds[kind][0], &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
        while (calls < 3) {
        }
        struct itimerval old;
        setitimer(kinds[kind][0], &(struct itimerval){{0, 0}, {0, 0}}, &old);
        SHOW(old.it_interval.tv_usec);
        SHOW(now(CLOCK_MONOTONIC) - start >= 40 * millisecond);
    }
}

int main(void) {
    sleep_in_every_way();
    use_a_posix_timer();
    use_interval_timers();

    struct timeval day;
    gettimeofday(&day, NULL);
    SHOW(time(NULL) - day.tv_sec < 100 && day.tv_sec > 1700000000);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    SHOW(usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec >= 40000);
    SHOW(usage.ru_minflt > 0 && usage.ru_nvcsw > 0);
    SHOW(clock() >= 40000);
    return 0;
}
