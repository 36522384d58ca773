/* Files, folders, descriptors and pipes, in the working folder, which is left as it was found. */
#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "show.h"

static char text[64];
static char* volatile bad_address = (char*)16;

/* glibc itself uses statx or fstatat. Only on MIPS is its structure not the kernel's. */
static int fstat_directly(int file, struct stat* status) {
#if defined(__arm__)
    return syscall(SYS_fstat64, file, status);
#elif defined(__aarch64__)
    return syscall(SYS_fstat, file, status);
#else
    return fstat(file, status);
#endif
}

static void read_and_write(void) {
    const int file = open("data", O_RDWR | O_CREAT | O_EXCL, 0666);
    SHOW(file);
    SHOW(open("data", O_RDWR | O_CREAT | O_EXCL, 0666));
    const struct iovec out[] = {{"hello ", 6}, {"", 0}, {"world", 5}};
    SHOW(writev(file, out, 3));
    SHOW(lseek(file, -9, SEEK_END));
    const struct iovec in[] = {{text, 3}, {text + 3, 20}};
    SHOW(readv(file, in, 2));
    puts(text);
    SHOW(read(file, text, 1));
    SHOW(write(file, bad_address, 4));
    SHOW(pread(file, bad_address, 4, 0));
    SHOW(pwrite(file, "far", 3, 5LL << 30));
    SHOW(pread(file, text, 9, (5LL << 30) + 1));
    SHOW(lseek(file, 0, SEEK_END));

    struct stat status;
    SHOW(fstat_directly(file, &status));
    printf("%o %lld %d\n", status.st_mode, (long long)status.st_size, status.st_nlink);
    SHOW(ftruncate(file, 7));
    SHOW(fchmod(file, 0604));
    SHOW(fstat(file, &status));
    printf("%o %lld %d\n", status.st_mode, (long long)status.st_size, status.st_uid == getuid());

    enum { large = 3 << 20 };
    char* bytes = calloc(large, 1);
    bytes[large - 1] = 9;
    SHOW(write(file, bytes, large) + ftruncate(file, 0) + pwrite(file, bytes, large, 0));
    bytes[large - 1] = 0;
    SHOW(pread(file, bytes, large, 0) + ftruncate(file, 7));
    SHOW(bytes[large - 1]);
    SHOW(close(file));
    SHOW(close(file));
}

static void use_paths(void) {
    struct stat status;
    SHOW(mkdir("folder/", 0777));
    SHOW(symlink("../data", "folder/link"));
    SHOW(symlink("loop", "loop"));
    SHOW(open("loop", O_RDONLY));
    SHOW(open("folder/link", O_RDONLY | O_NOFOLLOW));
    SHOW(open("data/", O_RDONLY));
    SHOW(open("data/../data", O_RDONLY));
    SHOW(open("data", O_RDONLY | O_DIRECTORY));
    SHOW(open("absent/../data", O_RDONLY));
    SHOW(open("", O_RDONLY));
    SHOW(readlink("folder/link", text, 4));
    SHOW(lstat("folder/link", &status) == 0 && S_ISLNK(status.st_mode));
    SHOW(stat("folder/link", &status) == 0 ? status.st_size : -1);
    SHOW(link("data", "folder/second"));
    SHOW(rename("folder/second", "folder/renamed"));
    SHOW(access("folder/second", F_OK));

    struct dirent** entries = NULL;
    const int count = scandir("folder", &entries, NULL, alphasort);
    for (int index = 0; index < count; ++index) {
        puts(entries[index]->d_name);
    }
    const int folder = open("folder", O_RDONLY | O_DIRECTORY);
    SHOW(unlinkat(folder, "renamed", 0));
    SHOW(fchdir(folder) + close(folder));
    SHOW(chdir("link"));
    puts(strrchr(getcwd(NULL, 0), '/'));
    SHOW(unlink("link"));
    SHOW(rmdir("."));
    SHOW(chdir(".."));
    puts(strrchr(getcwd(NULL, 0), '/'));
    SHOW(rmdir("folder") + unlink("loop") + unlink("data"));
}

static void use_pipes(void) {
    int ends[2];
    SHOW(pipe2(ends, O_NONBLOCK | O_CLOEXEC));
    SHOW(fcntl(ends[0], F_GETFD));
    SHOW(fcntl(ends[1], F_GETFL));
    SHOW(read(ends[0], text, 1));
    SHOW(lseek(ends[0], 0, SEEK_SET));
    struct pollfd watched[] = {{ends[0], POLLIN}, {ends[1], POLLOUT}, {99, POLLIN}, {-1, POLLIN}};
    SHOW(poll(watched, 1, 2));
    SHOW(write(ends[1], "abc", 3));
    SHOW(poll(watched, 4, -1));
    printf("%d %d %d %d\n", watched[0].revents, watched[1].revents, watched[2].revents, watched[3].revents);
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(ends[0], &readable);
    FD_SET(ends[1], &readable);
    SHOW(select(ends[1] + 1, &readable, NULL, NULL, NULL));
    SHOW(FD_ISSET(ends[0], &readable));
    SHOW(dup2(ends[1], 40) + close(ends[1]));
    SHOW(fcntl(40, F_DUPFD, 40) + close(41) + close(40));
    SHOW(read(ends[0], text, 9));
    SHOW(read(ends[0], text, 9));
    SHOW(close(ends[0]) + pipe(ends) + close(ends[0]));
    signal(SIGPIPE, SIG_IGN);
    SHOW(write(ends[1], "x", 1));
}

int main(void) {
    for (int inherited = 3; inherited < 64; ++inherited) {
        close(inherited);
    }
    umask(027);
    read_and_write();
    use_paths();
    use_pipes();
    fflush(stdout);
    SHOW(write(open("/dev/stdout", O_WRONLY | O_APPEND), "", 0));
    const struct rlimit few = {3, 64};
    SHOW(setrlimit(RLIMIT_NOFILE, &few));
    SHOW(dup(0));
    return 0;
}
