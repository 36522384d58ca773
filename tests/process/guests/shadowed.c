// Changes files that both the sysroot and the host have, by every call that can change a file. The first
// argument is the path of a folder, as this program is to spell it. The folder has the files 0 to 19, the
// empty folder "empty" and the folder "full", which holds "0". The program prints what does not go as it
// would in one file system.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "show.h"

#define EXPECT(condition) ((condition) ? (void)0 : (void)printf("%s: %s\n", #condition, strerror(errno)))

static const char* folder;

static const char* in_folder(const char* name) {
    char* path;
    return asprintf(&path, "%s/%s", folder, name) > 0 ? path : NULL;
}

static int holds(const char* path, const char* expected) {
    char text[32] = "";
    const int file = open(path, O_RDONLY);
    return read(file, text, sizeof text - 1) >= 0 && close(file) == 0 && strcmp(text, expected) == 0;
}

static int writes(const char* path, int flags) {
    const int file = open(path, O_WRONLY | flags, 0644);
    return write(file, "new", 3) == 3 && close(file) == 0;
}

// Returns the path of a file that has not been used yet, after reading the sysroot's content through it.
static const char* next_file(void) {
    static int number;
    char name[8];
    sprintf(name, "%d", number++);
    EXPECT(holds(in_folder(name), "sysroot"));
    return in_folder(name);
}

static const char* removed_file(void) {
    const char* path = next_file();
    EXPECT(unlink(path) == 0);
    EXPECT(unlink(path) == -1 && errno == ENOENT);
    return path;
}

static void change_in_place(void) {
    const char* path = next_file();
    EXPECT(writes(path, O_CREAT | O_TRUNC) && holds(path, "new"));
    path = next_file();
    EXPECT(writes(path, O_APPEND) && holds(path, "sysrootnew"));
    path = next_file();
    EXPECT(truncate(path, 3) == 0 && holds(path, "sys"));

    struct stat status;
    path = next_file();
    EXPECT(chmod(path, 0600) == 0 && chown(path, getuid(), getgid()) == 0 && lchown(path, -1, getgid()) == 0);
    EXPECT(utimensat(AT_FDCWD, path, (struct timespec[]){{7, 0}, {7, 0}}, 0) == 0);
    EXPECT(stat(path, &status) == 0 && status.st_mode == (S_IFREG | 0600) && status.st_mtime == 7);

    char link_to_open_file[32];
    path = next_file();
    const int file = open(path, O_RDONLY);
    sprintf(link_to_open_file, "/proc/self/fd/%d", file);
    EXPECT(fchmod(file, 0600) == 0 && writes(link_to_open_file, O_TRUNC) && holds(path, "new"));

    const char* second_name = removed_file();
    path = next_file();
    EXPECT(link(path, second_name) == 0 && writes(second_name, O_TRUNC) && holds(path, "new"));
}

static void replace(void) {
    const char* path = removed_file();
    EXPECT(chmod(path, 0600) == -1 && truncate(path, 0) == -1 && access(path, F_OK) == -1);
    EXPECT(writes(path, O_CREAT | O_TRUNC) && holds(path, "new"));
    EXPECT(mkdir(removed_file(), 0755) == 0);
    EXPECT(mkfifo(removed_file(), 0644) == 0);
    EXPECT(symlink("0", removed_file()) == 0);

    const char* other = next_file();
    EXPECT(rename(path, other) == 0 && holds(other, "new") && writes(path, O_CREAT | O_EXCL));
    path = next_file();
    EXPECT(renameat2(AT_FDCWD, path, AT_FDCWD, other, RENAME_EXCHANGE) == 0 && holds(path, "new"));
    EXPECT(rename(path, in_folder("moved")) == 0 && writes(path, O_CREAT | O_TRUNC));
    EXPECT(unlink(in_folder("moved")) == 0);

    EXPECT(rmdir(in_folder("empty")) == 0 && rmdir(in_folder("empty")) == -1);
    EXPECT(holds(in_folder("full/0"), "sysroot") && rename(in_folder("full"), in_folder("empty")) == 0);
    EXPECT(unlink(in_folder("full/0")) == -1 && mkdir(in_folder("full"), 0755) == 0);
    EXPECT(writes(in_folder("full/0"), O_CREAT | O_TRUNC));
}

static void change_from_within(void) {
    const int directory = open(folder, O_RDONLY | O_DIRECTORY);
    EXPECT(unlinkat(directory, "17", 0) == 0 && openat(directory, "17", O_WRONLY | O_CREAT, 0644) >= 0);
    EXPECT(chdir(folder) == 0 && holds("18", "sysroot") && writes("18", O_TRUNC));
    const struct sockaddr_un address = {AF_UNIX, "19"};
    EXPECT(chdir("/") == 0 && fchdir(directory) == 0 && unlink("19") == 0);
    EXPECT(bind(socket(AF_UNIX, SOCK_STREAM, 0), (const struct sockaddr*)&address, sizeof address) == 0);
}

// The folder also has "only", and "cache" with "only" in it, on the host alone.
static void change_what_only_the_host_has(void) {
    const char* path = in_folder("only");
    EXPECT(holds(path, "host") && !writes(path, O_APPEND) && access(path, W_OK) == -1 && errno == EROFS);
    EXPECT(unlink(path) == -1 && errno == EROFS);
    EXPECT(chmod(path, 0600) == -1 && rename(path, in_folder("elsewhere")) == -1 && errno == EROFS);
    EXPECT(writes(path, O_CREAT | O_TRUNC) && holds(path, "new"));
    EXPECT(writes(in_folder("cache/draft"), O_CREAT | O_EXCL));
    EXPECT(rename(in_folder("cache/draft"), in_folder("cache/only")) == 0 &&
           holds(in_folder("cache/only"), "new"));
}

int main(int count, char** arguments) {
    folder = arguments[1];
    change_in_place();
    replace();
    if (count > 2) {
        change_what_only_the_host_has();
    }
    change_from_within();
    puts("done");
    return 0;
}
