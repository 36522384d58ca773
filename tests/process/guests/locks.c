/* Record locks, the locks of open files, and flock. With arguments, it takes one kind of lock on "file". */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "show.h"

static int file;

static int open_file(int flags) {
    return open("file", flags | O_CREAT, 0644);
}

static int lock(int descriptor, int command, int type, off_t start, off_t length) {
    struct flock request = {.l_type = type, .l_start = start, .l_len = length};
    return fcntl(descriptor, command, &request);
}

static void finish(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    if (status != 0) {
        SHOW(status);
    }
}

/* Lists the locks that another process meets. */
static void show_locks(const char* when) {
    const pid_t child = fork();
    if (child != 0) {
        finish(child);
        return;
    }
    printf("%s:", when);
    struct flock found = {.l_len = 1};
    for (off_t next = 0; found.l_len != 0 && next < 200;) {
        found = (struct flock){.l_type = F_WRLCK, .l_start = next, .l_len = 1};
        fcntl(file, F_GETLK, &found);
        next = found.l_start + found.l_len;
        if (found.l_type != F_UNLCK) {
            printf(" %s %d+%d by %s", found.l_type == F_WRLCK ? "write" : "read", (int)found.l_start,
                   (int)found.l_len,
                   found.l_pid == getppid() ? "parent" : (found.l_pid == -1 ? "an open file" : "another"));
        }
    }
    puts("");
    _exit(0);
}

static void ranges(void) {
    const int second = open_file(O_RDWR);
    SHOW(lock(file, F_SETLK, F_WRLCK, 10, 30));
    SHOW(lock(second, F_SETLKW, F_WRLCK, 40, 10));
    SHOW(lock(second, F_SETLK, F_RDLCK, 20, 5));
    SHOW(lock(file, F_SETLK, F_UNLCK, 35, -3));
    SHOW(ftruncate(file, 100));
    struct flock from_end = {.l_type = F_RDLCK, .l_whence = SEEK_END, .l_start = -10};
    SHOW(fcntl(file, F_SETLK, &from_end));
    show_locks("merged and split");
    SHOW(lock(second, F_OFD_SETLK, F_RDLCK, 10, 1));
    SHOW(lock(second, F_OFD_SETLK, F_WRLCK, 60, 5));
    SHOW(lock(file, F_SETLK, F_RDLCK, 60, 1));
    SHOW(lock(file, F_SETLK, F_RDLCK, -1, 1));
    SHOW(lock(file, F_SETLK, F_RDLCK, 1, -2));
    SHOW(lock(file, F_SETLK, 99, 0, 0));
    SHOW(lock(file, F_GETLK, F_UNLCK, 0, 0));
    const int reader = open_file(O_RDONLY);
    SHOW(lock(reader, F_SETLK, F_WRLCK, 0, 1));
    close(open("file", O_PATH));
    dup2(reader, reader);
    show_locks("with an open file's");
    close(reader);
    show_locks("after closing another descriptor");
    const int copy = dup(second);
    close(second);
    show_locks("after closing one of two copies");
    lock(file, F_SETLK, F_WRLCK, 0, 1);
    dup2(STDIN_FILENO, copy);
    show_locks("after replacing the last copy");
}

static void* lock_from_thread(void* unused) {
    SHOW(lock(file, F_SETLK, F_WRLCK, 0, 1));
    return unused;
}

static void do_nothing(int signal) {
    (void)signal;
}

static void owners(void) {
    lock(file, F_SETLK, F_WRLCK, 0, 1);
    pthread_t thread;
    pthread_create(&thread, NULL, lock_from_thread, NULL);
    pthread_join(thread, NULL);
    const pid_t child = fork();
    if (child == 0) {
        SHOW(lock(file, F_SETLK, F_RDLCK, 0, 1));
        SHOW(lock(file, F_SETLK, F_UNLCK, 0, 0));
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
        ualarm(20000, 20000);
        SHOW(lock(file, F_SETLKW, F_WRLCK, 0, 1));
        SHOW(lock(file, F_SETLK, F_WRLCK, 5, 1));
        _exit(0);
    }
    finish(child);
    show_locks("after a child has ended");
    lock(file, F_SETLK, F_UNLCK, 0, 0);
}

/* Whichever of the two asks second is refused, and gives way. */
static void deadlock(void) {
    int ready[2];
    char byte = 0;
    pipe(ready);
    lock(file, F_SETLK, F_WRLCK, 0, 1);
    const pid_t child = fork();
    if (child == 0) {
        lock(file, F_SETLK, F_WRLCK, 1, 1);
        write(ready[1], &byte, 1);
        _exit(lock(file, F_SETLKW, F_WRLCK, 0, 1) != 0 && errno == EDEADLK);
    }
    read(ready[0], &byte, 1);
    int refusals = lock(file, F_SETLKW, F_WRLCK, 1, 1) != 0 && errno == EDEADLK;
    lock(file, F_SETLK, F_UNLCK, 0, 0);
    int status = 0;
    waitpid(child, &status, 0);
    SHOW(refusals + WEXITSTATUS(status));
}

static void whole_files(void) {
    const int first = open_file(O_RDONLY);
    const int second = open_file(O_RDONLY);
    SHOW(flock(first, LOCK_SH));
    SHOW(flock(second, LOCK_SH));
    SHOW(lock(file, F_SETLK, F_WRLCK, 0, 0));
    SHOW(flock(first, LOCK_EX | LOCK_NB));
    SHOW(flock(second, LOCK_EX | LOCK_NB));
    SHOW(flock(first, LOCK_SH | LOCK_NB));
    SHOW(flock(first, LOCK_SH | LOCK_EX));
    const pid_t child = fork();
    if (child == 0) {
        usleep(10000);
        _exit(flock(second, LOCK_EX | LOCK_NB));
    }
    close(second);
    const int result = flock(first, LOCK_EX);
    finish(child);
    SHOW(result);
    close(first);
}

static int set_lock(const char* kind, int descriptor, int type, int waits) {
    if (strcmp(kind, "flock") == 0) {
        return flock(descriptor, (type == F_WRLCK ? LOCK_EX : LOCK_UN) | (waits ? 0 : LOCK_NB));
    }
    if (strcmp(kind, "open-file") == 0) {
        return lock(descriptor, waits ? F_OFD_SETLKW : F_OFD_SETLK, type, 0, 0);
    }
    return lock(descriptor, waits ? F_SETLKW : F_SETLK, type, 0, 0);
}

/* Each child adds to a counter in the file, and gives the CPU away in the middle of it. */
static long count_under_lock(const char* kind, int children, int rounds) {
    long counter = 0;
    pwrite(file, &counter, sizeof counter, 0);
    for (int index = 0; index < children; ++index) {
        if (fork() == 0) {
            const int own = strcmp(kind, "record") == 0 ? file : open_file(O_RDWR);
            for (int round = 0; round < rounds; ++round) {
                set_lock(kind, own, F_WRLCK, 1);
                pread(file, &counter, sizeof counter, 0);
                usleep(200);
                ++counter;
                pwrite(file, &counter, sizeof counter, 0);
                set_lock(kind, own, F_UNLCK, 1);
            }
            _exit(0);
        }
    }
    while (wait(NULL) > 0) {
    }
    pread(file, &counter, sizeof counter, 0);
    return counter;
}

int main(int argc, char** argv) {
    setbuf(stdout, NULL);
    file = open_file(O_RDWR);
    if (argc == 1) {
        ranges();
        owners();
        deadlock();
        whole_files();
        SHOW(count_under_lock("record", 4, 20));
        SHOW(count_under_lock("open-file", 4, 20));
        SHOW(count_under_lock("flock", 4, 20));
    } else if (strcmp(argv[1], "queue") == 0) {
        struct rusage usage;
        const long counter = count_under_lock("record", atoi(argv[2]), 1);
        getrusage(RUSAGE_CHILDREN, &usage);
        printf("%ld %ld\n", counter, usage.ru_nvcsw);
    } else {
        /* The other actions are "try", "wait", and "hold", which lasts until the input ends. */
        SHOW(set_lock(argv[2], file, F_WRLCK, strcmp(argv[1], "wait") == 0));
        if (strcmp(argv[1], "twice") == 0) {
            set_lock(argv[2], open_file(O_RDWR), F_WRLCK, 1);
        }
        while (strcmp(argv[1], "hold") == 0 && getchar() != EOF) {
        }
    }
    return 0;
}
