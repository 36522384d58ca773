/* Checks pipes, splice, signalfd, pidfds, shared descriptors and System V IPC. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/sendfile.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include "expect.h"

static char buffer[200000];

static int scratch_file(void) {
    return open(".", O_TMPFILE | O_RDWR, 0600);
}

static void block(int signal, sigset_t* set) {
    sigemptyset(set);
    sigaddset(set, signal);
    sigprocmask(SIG_BLOCK, set, NULL);
}

static void pipes(void) {
    int ends[2];
    EXPECT(pipe2(ends, O_NONBLOCK), 0);
    EXPECT(fcntl(ends[0], F_GETPIPE_SZ), 65536);
    EXPECT(fcntl(ends[0], F_SETPIPE_SZ, 5000), 8192);
    EXPECT(write(ends[1], buffer, 3000) + write(ends[1], buffer, 3000), 6000);
    FAILS(write(ends[1], buffer, 2000), EAGAIN);
    EXPECT(write(ends[1], buffer, 1000), 1000);
    FAILS(fcntl(ends[0], F_SETPIPE_SZ, 4096), EBUSY);
    EXPECT(read(ends[0], buffer, sizeof buffer), 7000);
    EXPECT(write(ends[1], buffer, sizeof buffer), 8192);

    EXPECT(pipe2(ends, O_DIRECT), 0);
    EXPECT(write(ends[1], "one", 3) + write(ends[1], "three", 5), 8);
    EXPECT(read(ends[0], buffer, 2), 2);
    EXPECT(read(ends[0], buffer, 9), 5);

    sigset_t set;
    siginfo_t info;
    block(SIGRTMIN, &set);
    EXPECT(mkfifo("fifo", 0600) + pipe(ends), 0);
    const int named[2] = {open("fifo", O_RDONLY | O_NONBLOCK), open("fifo", O_WRONLY)};
    for (const int* pair = ends; pair != NULL; pair = pair == ends ? named : NULL) {
        EXPECT(fcntl(pair[0], F_SETOWN, getpid()) + fcntl(pair[0], F_SETSIG, SIGRTMIN), 0);
        EXPECT(fcntl(pair[0], F_SETFL, O_ASYNC) + write(pair[1], "x", 1), 1);
        EXPECT(sigtimedwait(&set, &info, &(struct timespec){0}), SIGRTMIN);
        EXPECT(info.si_fd, pair[0]);
        EXPECT(info.si_code, POLL_IN);
    }
    EXPECT(splice(named[0], NULL, ends[1], NULL, 9, 0), 1);
    EXPECT(unlink("fifo"), 0);
}

static void splicing(void) {
    int first[2], second[2], pair[2];
    const int file = scratch_file();
    EXPECT(pipe(first) + pipe(second) + socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    FAILS(splice(first[0], NULL, second[1], NULL, 9, SPLICE_F_NONBLOCK), EAGAIN);
    FAILS(splice(file, NULL, pair[0], NULL, 9, 0), EINVAL);
    FAILS(splice(first[1], NULL, file, NULL, 9, 0), EBADF);
    FAILS(tee(first[0], first[1], 9, 0), EINVAL);
    EXPECT(vmsplice(first[1], (struct iovec[]){{"abc", 3}, {"def", 3}}, 2, 0), 6);
    EXPECT(tee(first[0], second[1], 4, 0), 4);
    loff_t offset = 2;
    FAILS(splice(first[0], &offset, file, NULL, 9, 0), ESPIPE);
    EXPECT(splice(first[0], NULL, file, &offset, 9, 0), 6);
    EXPECT(offset + lseek(file, 0, SEEK_CUR), 8);
    EXPECT(splice(file, NULL, second[1], NULL, 99, 0), 8);
    EXPECT(splice(second[0], NULL, pair[0], NULL, 99, 0), 12);
    EXPECT(splice(pair[1], NULL, first[1], NULL, 99, 0), 12);
    EXPECT(vmsplice(first[0], &(struct iovec){buffer, 99}, 1, 0), 12);
    EXPECT(memcmp(buffer, "abcd\0\0abcdef", 12), 0);
    const pid_t writer =
        IN_CHILD(usleep(2000); EXPECT(write(first[1], buffer, sizeof buffer), sizeof buffer));
    close(first[1]);
    while (splice(first[0], NULL, file, NULL, 1 << 20, 0) > 0) {
    }
    EXPECT(lseek(file, 0, SEEK_END) + status_of(writer), 8 + sizeof buffer);

    const struct iovec place = {buffer, 4};
    EXPECT(pwritev2(file, &place, 1, 0, RWF_APPEND) + lseek(file, 0, SEEK_END), 16 + sizeof buffer);
    EXPECT(lseek(file, 3, SEEK_SET) + preadv2(file, &place, 1, -1, 0), 7);
    EXPECT(memcmp(buffer, "bcde", 4) + lseek(file, 0, SEEK_CUR), 7);
    FAILS(preadv2(file, &place, 1, 0, 1 << 30), EOPNOTSUPP);
    FAILS(sendfile(second[0], scratch_file(), NULL, 1), EBADF);
}

static int close_it(void* file) {
    return close(*(int*)file);
}

static void descriptors(void) {
    sigset_t set;
    struct signalfd_siginfo info[2];
    block(SIGUSR1, &set);
    const int signals = signalfd(-1, &set, SFD_NONBLOCK), waits = epoll_create1(0);
    struct epoll_event event = {EPOLLIN};
    EXPECT(epoll_ctl(waits, EPOLL_CTL_ADD, signals, &event), 0);
    FAILS(read(signals, info, sizeof info), EAGAIN);
    const pid_t child = IN_CHILD(usleep(2000); sigqueue(getppid(), SIGUSR1, (union sigval){42}); pause());
    EXPECT(epoll_wait(waits, &event, 1, 5000), 1);
    FAILS(read(signals, info, 8), EINVAL);
    EXPECT(read(signals, info, sizeof info), sizeof info[0]);
    EXPECT(info[0].ssi_signo == SIGUSR1 && info[0].ssi_code == SI_QUEUE && info[0].ssi_pid == (unsigned)child,
           1);
    EXPECT(info[0].ssi_int, 42);

    int process = syscall(SYS_pidfd_open, child, 0);
    EXPECT(events_of(process, 0), 0);
    EXPECT(syscall(SYS_pidfd_send_signal, process, SIGTERM, NULL, 0), 0);
    EXPECT(events_of(process, POLLIN), POLLIN);
    EXPECT(status_of(child), 128 + SIGTERM);
    FAILS(syscall(SYS_pidfd_send_signal, process, 0, NULL, 0), ESRCH);

    static char stack[65536] __attribute__((aligned(16)));
    EXPECT(status_of(clone(close_it, stack + sizeof stack, CLONE_FILES | SIGCHLD, &process)), 0);
    FAILS(close(process), EBADF);

    FAILS(epoll_ctl(waits, EPOLL_CTL_ADD, open("/dev/zero", O_RDONLY), &event), EPERM);
    FAILS(epoll_ctl(waits, EPOLL_CTL_ADD, open(".", O_PATH), &event), EBADF);
    int levels = 1;
    for (int inner = waits, outer;
         levels < 9 && !epoll_ctl(outer = epoll_create1(0), EPOLL_CTL_ADD, inner, &event); ++levels) {
        inner = outer;
    }
    EXPECT(levels, 5);
}

static void file_controls(void) {
    sigset_t set;
    block(SIGIO, &set);
    close(creat("leased", 0600));
    const int leased = open("leased", O_RDONLY);
    EXPECT(fcntl(leased, F_SETLEASE, F_WRLCK), 0);
    const pid_t opener = IN_CHILD(EXPECT(open("leased", O_RDONLY) >= 0, 1));
    EXPECT(sigwaitinfo(&set, NULL), SIGIO);
    EXPECT(fcntl(leased, F_GETLEASE), F_RDLCK);
    EXPECT(fcntl(leased, F_SETLEASE, F_RDLCK) + status_of(opener), 0);
    FAILS(open("leased", O_WRONLY | O_NONBLOCK), EAGAIN);
    EXPECT(close(leased), 0);
    const int file = open("leased", O_RDWR);
    FAILS(fcntl(file, F_SETLEASE, F_RDLCK), EAGAIN);
    EXPECT(unlink("leased"), 0);

    EXPECT(posix_fadvise(file, 0, 0, POSIX_FADV_RANDOM) + posix_fadvise(file, 0, 0, 99), EINVAL);
    EXPECT(sync_file_range(file, 0, 1, SYNC_FILE_RANGE_WRITE), 0);
    FAILS(sync_file_range(file, -1, 1, SYNC_FILE_RANGE_WRITE), EINVAL);
    EXPECT(status_of(IN_CHILD(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, 10}); block(SIGXFSZ, &set);
                              EXPECT(write(file, buffer, 99), 10); FAILS(pwrite(file, buffer, 1, 10), EFBIG);
                              FAILS(ftruncate(file, 11), EFBIG); FAILS(fallocate(file, 0, 0, 11), EFBIG))),
           0);

    const int sealed = memfd_create("sealed", MFD_ALLOW_SEALING);
    EXPECT(ftruncate(sealed, 4096), 0);
    void* mapping = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, sealed, 0);
    FAILS(fcntl(sealed, F_ADD_SEALS, F_SEAL_WRITE), EBUSY);
    EXPECT(munmap(mapping, 4096) + fcntl(sealed, F_ADD_SEALS, F_SEAL_WRITE), 0);
    FAILS(mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, sealed, 0), EPERM);
}

static int is_recent(time_t moment) {
    return labs(time(NULL) - moment) < 100;
}

static void shared_memory(void) {
    struct shmid_ds status;
    FAILS(shmget(IPC_PRIVATE, 0, 0600), EINVAL);
    const int id = shmget(IPC_PRIVATE, 5000, 0640);
    volatile char* first = shmat(id, NULL, 0);
    volatile char* second = shmat(id, NULL, SHM_RDONLY);
    FAILS(shmat(id, (void*)first, 0), EINVAL);
    EXPECT(status_of(IN_CHILD(first[4999] = 7; shmctl(id, IPC_STAT, &status); EXPECT(status.shm_nattch, 4))),
           0);
    EXPECT(second[4999], 7);
    FAILS(mprotect((void*)second, 4096, PROT_WRITE), EACCES);
    EXPECT(shmdt((void*)first) + shmctl(id, IPC_RMID, NULL) + shmctl(id, IPC_STAT, &status), 0);
    EXPECT(status.shm_perm.mode, SHM_DEST | 0640);
    EXPECT(status.shm_segsz + status.shm_nattch, 5001);
    EXPECT(status.shm_cpid, getpid());
    EXPECT(is_recent(status.shm_atime) + is_recent(status.shm_dtime) + is_recent(status.shm_ctime), 3);
    FAILS(shmdt((void*)first), EINVAL);
    EXPECT(munmap((void*)second, 8192), 0);
    FAILS(shmctl(id, IPC_STAT, &status), EINVAL);
}

union semun {
    int value;
    void* place;
};

static void semaphores(void) {
    const int id = semget(IPC_PRIVATE, 2, 0600);
    unsigned short values[2];
    EXPECT(semctl(id, 0, SETVAL, (union semun){.value = 1}), 0);
    FAILS(semop(id, (struct sembuf[]){{0, -1, 0}, {1, -1, IPC_NOWAIT}}, 2), EAGAIN);
    FAILS(semtimedop(id, &(struct sembuf){1, -1, 0}, 1, &(struct timespec){0, 1000000}), EAGAIN);
    FAILS(semop(id, &(struct sembuf){2, 1, 0}, 1), EFBIG);
    EXPECT(status_of(IN_CHILD(EXPECT(semop(id, &(struct sembuf){1, 5, SEM_UNDO}, 1), 0))), 0);
    EXPECT(semctl(id, 0, GETALL, (union semun){.place = values}) + values[0] * 10 + values[1], 10);
    /* A waiter sees a zero that lasts only until the next call. */
    const pid_t waiter = IN_CHILD(EXPECT(semop(id, &(struct sembuf){0, 0, 0}, 1), 0);
                                  FAILS(semop(id, &(struct sembuf){1, -1, 0}, 1), EIDRM));
    while (semctl(id, 0, GETZCNT) == 0) {
        usleep(1000);
    }
    EXPECT(semop(id, &(struct sembuf){0, -1, 0}, 1) + semop(id, &(struct sembuf){0, 1, 0}, 1), 0);
    while (semctl(id, 1, GETNCNT) == 0) {
        usleep(1000);
    }
    struct semid_ds status;
    EXPECT(semctl(id, 0, IPC_STAT, (union semun){.place = &status}) + status.sem_nsems, 2);
    EXPECT(is_recent(status.sem_otime) + is_recent(status.sem_ctime), 2);
    EXPECT(semctl(id, 0, IPC_RMID) + status_of(waiter), 0);
}

static void messages(void) {
    struct {
        long type;
        char text[8];
    } message = {0, "message"};
    const int id = msgget(IPC_PRIVATE, 0600);
    FAILS(msgsnd(id, &message, 8, 0), EINVAL);
    for (message.type = 3; message.type > 0; --message.type) {
        EXPECT(msgsnd(id, &message, message.type, 0), 0);
    }
    struct msqid_ds status;
    EXPECT(msgctl(id, IPC_STAT, &status) + status.msg_qnum * 10 + status.msg_cbytes, 36);
    EXPECT(is_recent(status.msg_stime) + status.msg_rtime + status.msg_lspid, 1 + getpid());
    status.msg_qbytes = 7;
    EXPECT(msgctl(id, IPC_SET, &status), 0);
    message.type = 9;
    FAILS(msgsnd(id, &message, 2, IPC_NOWAIT), EAGAIN);
    const pid_t sender = IN_CHILD(EXPECT(msgsnd(id, &message, 7, 0), 0));
    FAILS(msgrcv(id, &message, 1, 0, 0), E2BIG);
    FAILS(msgrcv(id, &message, 8, 4, IPC_NOWAIT), ENOMSG);
    EXPECT(msgrcv(id, &message, 8, -2, 0), 1);
    EXPECT(msgrcv(id, &message, 8, 3, MSG_EXCEPT), 2);
    EXPECT(msgrcv(id, &message, 1, 0, MSG_NOERROR) + message.type, 4);
    EXPECT(msgrcv(id, &message, 8, 9, 0) + status_of(sender), 7);
    EXPECT(msgctl(id, IPC_RMID, NULL), 0);
}

/* A key could be another program's on the host, so this part is for pmusim alone. */
static void keys(void) {
    FAILS(shmget(7, 100, 0), ENOENT);
    const int id = shmget(7, 100, IPC_CREAT | 0600);
    EXPECT(shmget(7, 0, 0), id);
    FAILS(shmget(7, 101, 0), EINVAL);
    FAILS(shmget(7, 100, IPC_CREAT | IPC_EXCL), EEXIST);
    int key = 0, listed_id = -1, mode = 0, size = 0;
    EXPECT(fscanf(fopen("/proc/sysvipc/shm", "r"), "%*[^\n] %d %d %o %d", &key, &listed_id, &mode, &size), 4);
    EXPECT(key == 7 && listed_id == id && mode == 0600 && size == 100, 1);
    EXPECT(shmctl(id, IPC_RMID, NULL), 0);
    FAILS(shmget(7, 100, 0), ENOENT);
}

/* Only simulated time makes it certain that every child is waiting, so this part is for pmusim alone too. */
static void exclusive_waits(void) {
    int ends[2];
    EXPECT(pipe(ends), 0);
    for (int count = 0; count < 3; ++count) {
        if (fork() == 0) {
            const int waits = epoll_create1(0);
            struct epoll_event event = {EPOLLIN | EPOLLET | EPOLLEXCLUSIVE};
            epoll_ctl(waits, EPOLL_CTL_ADD, ends[0], &event);
            _exit(epoll_wait(waits, &event, 1, 200));
        }
    }
    usleep(100000);
    EXPECT(write(ends[1], "x", 1), 1);
    EXPECT(status_of(-1) + status_of(-1) + status_of(-1), 1);
}

int main(int count, char** arguments) {
    const struct part parts[] = {PART(pipes),         PART(splicing),      PART(descriptors),
                                 PART(file_controls), PART(shared_memory), PART(semaphores),
                                 PART(messages),      PART(keys),          PART(exclusive_waits)};
    return run_parts(parts, arguments + 1);
}
