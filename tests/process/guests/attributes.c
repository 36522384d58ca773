/* The rarer calls on files, and those on the user's identity. */
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "show.h"

static const long long far = 0x100000005LL;

static struct stat status_of(const char* path) {
    struct stat status;
    lstat(path, &status);
    return status;
}

static void times_and_owners(int file) {
    const struct timespec times[] = {{1000, 5}, {2000, UTIME_OMIT}};
    const struct timeval coarse[] = {{3000, 7}, {4000, 9}};
    SHOW(utimes("data", coarse));
    SHOW(futimens(file, times));
    SHOW(status_of("data").st_atim.tv_nsec);
    SHOW(status_of("data").st_mtim.tv_sec);
    SHOW(status_of("data").st_mtim.tv_nsec);
    symlink("data", "link");
    SHOW(lutimes("link", coarse));
    SHOW(status_of("link").st_mtim.tv_sec);
    SHOW(status_of("data").st_atim.tv_sec);
    SHOW(chown("link", getuid(), -1) + lchown("link", -1, getgid()) + fchown(file, -1, -1));
    SHOW(chown("absent", -1, -1));
    SHOW(fchmodat(AT_FDCWD, "data", 0640, AT_SYMLINK_NOFOLLOW));
    SHOW(status_of("data").st_mode);
    unlink("link");

    struct statfs system;
    SHOW(statfs(".", &system));
    SHOW(system.f_blocks);
    SHOW(system.f_bsize);
    SHOW(fstatfs(file, &system));
    SHOW(system.f_namelen);
}

static void contents(int file) {
    char first[3] = "";
    char second[4] = "";
    const struct iovec pieces[] = {{first, 2}, {second, 3}};
    SHOW(preadv(file, pieces, 2, 1));
    printf("%s %s\n", first, second);

    const int copy = memfd_create("copy", 0);
    SHOW(pwritev(copy, pieces, 2, far));
    SHOW(lseek(copy, 0, SEEK_END));
    SHOW(ftruncate(copy, 0) + lseek(copy, 0, SEEK_SET));
    SHOW(fallocate(copy, 0, 4096, 100));
    SHOW(lseek(copy, 0, SEEK_END));
    const char* const shown = mmap(NULL, 4096, PROT_READ, MAP_SHARED, copy, 0);
    off_t offset = 2;
    SHOW(lseek(copy, 0, SEEK_SET) + shown[0]);
    SHOW(sendfile(copy, file, &offset, 100));
    SHOW(offset);
    puts(shown);
    SHOW(ftruncate(copy, 3));
    puts(shown);
    SHOW(posix_fadvise(file, 0, 0, POSIX_FADV_SEQUENTIAL));

    const int other = open("other", O_RDWR | O_CREAT, 0600);
    offset = 4;
    SHOW(copy_file_range(file, &offset, other, NULL, 3, 0));
    SHOW(lseek(other, 0, SEEK_CUR) + offset);
    unlink("other");
    char path[32];
    sprintf(path, "/proc/self/fd/%d", other);
    SHOW(read(open(path, O_RDONLY), second, 3));
    puts(second);

    int ends[2];
    int waiting = 1;
    pipe(ends);
    SHOW(ioctl(ends[0], FIONBIO, &waiting));
    SHOW(read(ends[0], first, 1));
    offset = 0;
    SHOW(sendfile(ends[1], file, &offset, 7));
    SHOW(ioctl(ends[0], FIONREAD, &waiting));
    SHOW(waiting);
    struct termios settings = {0};
    SHOW(tcsetattr(ends[0], TCSANOW, &settings));
    SHOW(close_range(ends[0], ends[1], 0));
    SHOW(close(ends[1]));
}

static void locks(int file) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = far, .l_len = 3};
    SHOW(fcntl(file, F_SETLK, &lock));
    SHOW(flock(file, LOCK_EX));
    int ends[2];
    pipe(ends);
    fflush(stdout);
    if (fork() == 0) {
        const int own = open("data", O_RDWR);
        struct flock whole = {.l_type = F_RDLCK};
        SHOW(fcntl(own, F_SETLK, &whole));
        SHOW(flock(own, LOCK_SH | LOCK_NB));
        SHOW(fcntl(own, F_GETLK, &whole));
        SHOW(whole.l_start + whole.l_len + whole.l_type);
        write(ends[1], "", 1);
        SHOW(fcntl(own, F_SETLKW, &lock));
        exit(0);
    }
    char told;
    read(ends[0], &told, 1);
    usleep(10000);
    lock.l_type = F_UNLCK;
    fcntl(file, F_SETLK, &lock);
    wait(NULL);
}

static void identity(void) {
    uid_t real, effective, saved;
    gid_t groups[256];
    SHOW(getresuid(&real, &effective, &saved));
    SHOW(real == getuid() && saved == geteuid());
    SHOW(getgroups(256, groups));
    SHOW(setuid(geteuid()) + setregid(-1, getegid()));
    puts(getpwuid(0)->pw_name);
}

int main(void) {
    const int file = open("data", O_RDWR | O_CREAT | O_TRUNC, 0600);
    write(file, "0123456789", 10);
    times_and_owners(file);
    contents(file);
    locks(file);
    identity();
    return unlink("data");
}
