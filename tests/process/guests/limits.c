/* Checks resource limits and the calls on processes against Linux's answers, and prints those that differ.
   It must run without privileges. It also passes when it is built for the host. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { page = 4096, mebibyte = 1 << 20, read_write = PROT_READ | PROT_WRITE };

static void expect(int line, const char* text, long long value, long long wanted) {
    if (value != wanted) {
        printf("line %d: %s is %lld, not %lld\n", line, text, value, wanted);
    }
}

#define EQUAL(expression, wanted) expect(__LINE__, #expression, (long)(expression), wanted)
#define FAILS(call, error) expect(__LINE__, "errno of " #call, (long)(call) == -1 ? errno : 0, error)
#define WORKS(call) FAILS(call, 0)

static void limit(int resource, rlim_t soft, rlim_t hard) {
    WORKS(setrlimit(resource, &(struct rlimit){soft, hard}));
}

static char* map(size_t length, int protection, int flags) {
    return mmap(NULL, length, protection, MAP_ANONYMOUS | flags, -1, 0);
}

/* Returns what follows `label` in a file of /proc. */
static const char* field(int id, const char* name, const char* label) {
    static char text[8192];
    sprintf(text, "/proc/%d/%s", id, name);
    const int file = open(text, O_RDONLY);
    memset(text, 0, sizeof(text));
    read(file, text, sizeof(text) - 1);
    close(file);
    const char* found = strstr(text, label);
    return found != NULL ? found + strlen(label) : "-1";
}

static long own_bytes(const char* label) {
    return atol(field(getpid(), "status", label)) * 1024;
}

/* Returns the signal that ends a child, or 0. */
static int in_child(void (*function)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        function();
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : status;
}

static volatile int signals;

static void count_signal(int number) {
    ++signals;
}

static void check_kept_limits(void) {
    struct rlimit kept;
    getrlimit(RLIMIT_RSS, &kept);
    EQUAL(kept.rlim_cur, 100);
    EQUAL(atol(field(getpid(), "limits", "Max resident set")), 100);
    FAILS(setrlimit(RLIMIT_RSS, &(struct rlimit){100, 201}), EPERM);
    FAILS(setrlimit(RLIMIT_RSS, &(struct rlimit){101, 100}), EINVAL);
    FAILS(getrlimit(RLIM_NLIMITS, &kept), EINVAL);
}

static void execute_self(void) {
    execl("/proc/self/exe", "guest", "executed", NULL);
    abort();
}

static void inheritance(void) {
    limit(RLIMIT_RSS, 100, 200);
    EQUAL(in_child(check_kept_limits), 0);
    EQUAL(in_child(execute_self), 0);
}

static void use_stack(void) {
    volatile char frame[2 * mebibyte];
    for (int offset = sizeof(frame) - 1; offset >= 0; offset -= page) {
        frame[offset] = 1;
    }
}

static void stack_of_a_vfork_parent(void) {
    if (vfork() == 0) {
        limit(RLIMIT_STACK, mebibyte, mebibyte);
        _exit(0);
    }
    EQUAL(in_child(use_stack), 0);
}

static void address_space(void) {
    char* first = map(mebibyte, PROT_NONE, MAP_PRIVATE);
    limit(RLIMIT_AS, own_bytes("VmSize:") + 2 * page, RLIM_INFINITY);
    FAILS(map(3 * page, PROT_NONE, MAP_SHARED), ENOMEM);
    FAILS(mremap(first, mebibyte, mebibyte + 3 * page, MREMAP_MAYMOVE), ENOMEM);
    FAILS(sbrk(4 * page), ENOMEM);
    WORKS(mmap(first, mebibyte, PROT_READ, MAP_ANONYMOUS | MAP_PRIVATE | MAP_FIXED, -1, 0));
    WORKS(map(2 * page, PROT_NONE, MAP_PRIVATE));
    EQUAL(in_child(use_stack), SIGSEGV);
}

static void data(void) {
    limit(RLIMIT_DATA, own_bytes("VmData:") + 2 * page, RLIM_INFINITY);
    FAILS(map(3 * page, read_write, MAP_PRIVATE), ENOMEM);
    WORKS(map(3 * page, read_write, MAP_SHARED));
    char* reserved = map(3 * page, PROT_READ, MAP_PRIVATE);
    FAILS(mprotect(reserved, 3 * page, read_write), ENOMEM);
    WORKS(mprotect(reserved, 2 * page, read_write));
    FAILS(sbrk(2 * page), ENOMEM);
}

static void check_nothing_locked(void) {
    EQUAL(own_bytes("VmLck:"), 0);
}

static void locked_memory(void) {
    limit(RLIMIT_MEMLOCK, 4 * page, 4 * page);
    char* pages = map(5 * page, read_write, MAP_PRIVATE);
    FAILS(mlock(pages, 5 * page), ENOMEM);
    WORKS(mlock(pages, 3 * page));
    WORKS(mlock(pages + page, 3 * page));
    EQUAL(own_bytes("VmLck:"), 4 * page);
    EQUAL(in_child(check_nothing_locked), 0);
    FAILS(map(page, read_write, MAP_PRIVATE | MAP_LOCKED), EAGAIN);
    FAILS(madvise(pages, page, MADV_DONTNEED), EINVAL);
    FAILS(msync(pages, page, MS_INVALIDATE), EBUSY);
    FAILS(mlockall(MCL_CURRENT), ENOMEM);
    WORKS(munlock(pages, page));
    WORKS(mlockall(MCL_FUTURE));
    FAILS(map(2 * page, read_write, MAP_PRIVATE), EAGAIN);
    unsigned char is_resident = 0;
    WORKS(mincore(map(page, read_write, MAP_PRIVATE), page, &is_resident));
    EQUAL(is_resident, 1);
    WORKS(munlockall());
    check_nothing_locked();
    limit(RLIMIT_MEMLOCK, 0, 0);
    FAILS(mlock(pages, page), EPERM);
}

static void file_size(void) {
    const int file = open("sized", O_RDWR | O_CREAT | O_TRUNC, 0600);
    signal(SIGXFSZ, count_signal);
    limit(RLIMIT_FSIZE, 1000, 1000);
    static char zeros[1200];
    EQUAL(write(file, zeros, sizeof(zeros)), 1000);
    EQUAL(pwrite(file, zeros, 20, 990), 10);
    EQUAL(signals, 0);
    FAILS(write(file, zeros, 1), EFBIG);
    FAILS(ftruncate(file, 1001), EFBIG);
    FAILS(truncate("sized", 1001), EFBIG);
    FAILS(fallocate(file, 0, 0, 1001), EFBIG);
    FAILS(copy_file_range(file, &(off64_t){0}, file, NULL, 1, 0), EFBIG);
    EQUAL(signals, 5);
    WORKS(ftruncate(file, 1000));
    EQUAL(write(open("/dev/null", O_WRONLY), zeros, sizeof(zeros)), sizeof(zeros));
}

static void tell_parent(int number) {
    kill(getppid(), SIGUSR1);
}

static void spin_past_cpu_limit(void) {
    signal(SIGXCPU, tell_parent);
    limit(RLIMIT_CPU, 0, 1);
    for (;;) {
    }
}

static void cpu_time(void) {
    signal(SIGUSR1, count_signal);
    EQUAL(in_child(spin_past_cpu_limit), SIGKILL);
    EQUAL(signals, 1);
}

static void queued_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    limit(RLIMIT_SIGPENDING, 0, 0);
    FAILS(sigqueue(getpid(), SIGRTMIN, (union sigval){0}), EAGAIN);
    timer_t timer;
    FAILS(timer_create(CLOCK_MONOTONIC, NULL, &timer), EAGAIN);
    WORKS(kill(getpid(), SIGRTMIN));
    WORKS(kill(getpid(), SIGRTMIN));
    EQUAL(sigtimedwait(&set, NULL, &(struct timespec){0}), SIGRTMIN);
    FAILS(sigtimedwait(&set, NULL, &(struct timespec){0}), EAGAIN);
}

static void processes_and_priorities(void) {
    limit(RLIMIT_NPROC, 1, 1);
    FAILS(fork(), EAGAIN);
    limit(RLIMIT_NICE, 0, 0);
    WORKS(setpriority(PRIO_PROCESS, 0, 19));
    FAILS(setpriority(PRIO_PROCESS, 0, 18), EACCES);
    WORKS(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}));
    EQUAL(sched_getscheduler(0), SCHED_IDLE);
    FAILS(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0}), EPERM);
}

static void peaks(void) {
    const long before = own_bytes("VmSize:");
    munmap(memset(map(8 * mebibyte, read_write, MAP_PRIVATE), 1, 8 * mebibyte), 8 * mebibyte);
    EQUAL(own_bytes("VmSize:"), before);
    EQUAL(own_bytes("VmPeak:"), before + 8 * mebibyte);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    EQUAL(usage.ru_maxrss > 7 * 1024 && own_bytes("VmHWM:") > 7 * mebibyte, 1);
    EQUAL(own_bytes("VmRSS:") < 4 * mebibyte, 1);
}

static int is_present(int pagemap, const char* address) {
    uint64_t entry = 0;
    EQUAL(pread(pagemap, &entry, sizeof(entry), (uintptr_t)address / page * sizeof(entry)), sizeof(entry));
    return entry >> 63;
}

static void advice_and_remapping(void) {
    char* shared = strcpy(map(page, read_write, MAP_SHARED), "shared");
    char* alias = mremap(shared, 0, page, MREMAP_MAYMOVE);
    EQUAL(alias != shared && strcmp(alias, "shared") == 0, 1);
    WORKS(madvise(shared, page, MADV_REMOVE));
    EQUAL(alias[0], 0);
    char* private = map(page, read_write, MAP_PRIVATE);
    const int pagemap = open("/proc/self/pagemap", O_RDONLY);
    EQUAL(is_present(pagemap, private), 0);
    WORKS(madvise(private, page, MADV_POPULATE_WRITE));
    EQUAL(is_present(pagemap, private), 1);
    private[0] = 7;
    const long moved = syscall(SYS_mremap, private, page, page, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    EQUAL(*(char*)moved, 7);
    EQUAL(private[0], 0);
    FAILS(madvise(private, page, MADV_REMOVE), EINVAL);
    FAILS(madvise(private, page, 1234), EINVAL);
    FAILS(mmap(NULL, page, read_write, MAP_SHARED, open("/dev/zero", O_RDONLY), 0), EACCES);
}

static void other_processes(void) {
    clockid_t clock;
    EQUAL(clock_getcpuclockid(1, &clock), 0);
    EQUAL(atol(field(1, "status", "Tgid:")), 1);
    WORKS(getpgid(1));
    FAILS(waitpid(INT_MIN, NULL, 0), ESRCH);
    const pid_t child = fork();
    if (child == 0) {
        _exit(0);
    }
    siginfo_t info;
    WORKS(waitid(P_PID, child, &info, WEXITED | WNOWAIT));
    EQUAL(*field(child, "status", "State:\t"), 'Z');
}

static uint32_t words[2];
static volatile pid_t thread_id;

static void* wait_on_words(void* unused) {
    const struct futex_waitv list[] = {{0, (uintptr_t)&words[0], FUTEX_32},
                                       {0, (uintptr_t)&words[1], FUTEX_32}};
    thread_id = gettid();
    EQUAL(syscall(SYS_futex_waitv, list, 2, 0, NULL, 0), 1);
    words[0] = 1;
    FAILS(syscall(SYS_futex_waitv, list, 2, 0, NULL, 0), EAGAIN);
    return NULL;
}

static void threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, wait_on_words, NULL);
    while (thread_id == 0) {
        usleep(100);
    }
    EQUAL(pthread_setname_np(thread, "waiter"), 0);
    EQUAL(strncmp(field(thread_id, "status", "Name:\t"), "waiter\n", 7), 0);
    EQUAL(atol(field(thread_id, "status", "Tgid:")), getpid());
    while (syscall(SYS_futex, &words[1], FUTEX_WAKE, 1) == 0) {
        usleep(100);
    }
    pthread_join(thread, NULL);
    FAILS(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0), EPERM);
    WORKS(syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0));
    WORKS(syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0));
}

static void cpu_clocks(void) {
    const struct timespec a_while = {0, 20000000};
    FAILS(syscall(SYS_clock_nanosleep, CLOCK_THREAD_CPUTIME_ID, 0, &a_while, NULL), EOPNOTSUPP);
    EQUAL(clock_nanosleep(CLOCK_MONOTONIC_COARSE, 0, &a_while, NULL), EOPNOTSUPP);
    const pid_t spinner = fork();
    while (spinner == 0) {
    }
    clockid_t clock;
    clock_getcpuclockid(spinner, &clock);
    EQUAL(clock_nanosleep(clock, 0, &a_while, NULL), 0);
    struct timespec used;
    clock_gettime(clock, &used);
    EQUAL(used.tv_sec > 0 || used.tv_nsec >= a_while.tv_nsec, 1);
    kill(spinner, SIGKILL);
}

static int change_shared_state(void* unused) {
    umask(0123);
    signal(SIGUSR1, count_signal);
    return chdir("/");
}

static void sharing_processes(void) {
    static char stack[16 * page] __attribute__((aligned(16)));
    int pidfd = -1;
    const int flags = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_PIDFD | SIGCHLD;
    const pid_t child = clone(change_shared_state, stack + sizeof(stack), flags, NULL, &pidfd);
    siginfo_t info;
    WORKS(waitid(P_PIDFD, pidfd, &info, WEXITED));
    EQUAL(info.si_pid, child);
    FAILS(waitid(P_PIDFD, pidfd, &info, WEXITED), ECHILD);
    EQUAL(umask(0), 0123);
    EQUAL(strcmp(getcwd(stack, page), "/"), 0);
    raise(SIGUSR1);
    EQUAL(signals, 1);
}

static void check_disarmed(int number) {
    stack_t stack;
    sigaltstack(NULL, &stack);
    EQUAL(stack.ss_flags, SS_DISABLE);
    ++signals;
}

static void disarmed_stack(void) {
    const int ss_autodisarm = INT_MIN;
    stack_t stack = {
        .ss_sp = map(mebibyte, read_write, MAP_PRIVATE), .ss_flags = ss_autodisarm, .ss_size = mebibyte};
    WORKS(sigaltstack(&stack, NULL));
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = check_disarmed, .sa_flags = SA_ONSTACK | SA_SIGINFO},
              NULL);
    raise(SIGUSR1);
    sigaltstack(NULL, &stack);
    EQUAL(stack.ss_flags, ss_autodisarm);
    EQUAL(signals, 1);
}

static void old_signal_calls(void) {
#ifdef SYS_sigpending
    const unsigned long mask = 1UL << (SIGUSR1 - 1);
    unsigned long pending = 0;
    signal(SIGUSR1, count_signal);
    WORKS(syscall(SYS_sigprocmask, SIG_BLOCK, &mask, NULL));
    raise(SIGUSR1);
    WORKS(syscall(SYS_sigpending, &pending));
    EQUAL(pending, mask);
    /* MIPS reads the first argument, and ARM the third. */
    FAILS(syscall(SYS_sigsuspend, &(sigset_t){0}, 0, 0), EINTR);
    EQUAL(signals, 1);
    unsigned long action[6];
    WORKS(syscall(SYS_sigaction, SIGUSR1, NULL, action));
    WORKS(syscall(SYS_sigaction, SIGUSR2, action, NULL));
    raise(SIGUSR2);
    EQUAL(signals, 2);
#endif
}

int main(int argc, char** argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    if (argc > 1) {
        check_kept_limits();
        return 0;
    }
    void (*const checks[])(void) = {inheritance,
                                    stack_of_a_vfork_parent,
                                    address_space,
                                    data,
                                    locked_memory,
                                    file_size,
                                    cpu_time,
                                    queued_signals,
                                    processes_and_priorities,
                                    peaks,
                                    advice_and_remapping,
                                    other_processes,
                                    threads,
                                    cpu_clocks,
                                    sharing_processes,
                                    disarmed_stack,
                                    old_signal_calls};
    for (unsigned index = 0; index < sizeof(checks) / sizeof(checks[0]); ++index) {
        expect(__LINE__, "the ending of a check", in_child(checks[index]), 0);
    }
    puts("done");
    return 0;
}
