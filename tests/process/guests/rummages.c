/* Makes random changes to the folder "tree", and folds all that it sees into two digests.

     rummages make            makes the tree
     rummages look            prints the digest of the tree, with its dates and inode numbers
     rummages SEED            changes the tree, and prints the digest of what happened
     rummages SEED LOOK DID   does both, and then spins for a while if both digests are as given */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { longest_file = 14000 };

static unsigned digest;
static unsigned state;
static unsigned char bytes[2 * longest_file];

static void fold(long long value) {
    digest = (digest ^ (unsigned)value) * 16777619 + (unsigned)(value >> 32);
}
static void fold_result(long result) {
    fold(result < 0 ? -errno : 0);
}

static unsigned below(unsigned limit) {
    state = state * 1664525 + 1013904223;
    return (state >> 8) % limit;
}

static void fold_content(int file) {
    const long length = pread(file, bytes, sizeof bytes, 0);
    fold(length);
    for (long index = 0; index < length; index += 61) {
        fold(bytes[index]);
    }
}

static void survey(const char* path, int with_dates) {
    struct stat status;
    fold_result(lstat(path, &status));
    fold(status.st_mode);
    fold(status.st_nlink);
    if (with_dates) {
        fold(status.st_ino);
        fold(status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec);
        fold(status.st_ctim.tv_sec * 1000000000LL + status.st_ctim.tv_nsec);
    }
    if (S_ISLNK(status.st_mode)) {
        fold(readlink(path, (char*)bytes, sizeof bytes));
    } else if (S_ISREG(status.st_mode)) {
        const int file = open(path, O_RDONLY);
        fold_content(file);
        close(file);
    } else if (S_ISDIR(status.st_mode)) {
        struct dirent** entries = NULL;
        const int count = scandir(path, &entries, NULL, alphasort);
        for (int index = 0; index < count; ++index) {
            char inner[400];
            snprintf(inner, sizeof inner, "%s/%s", path, entries[index]->d_name);
            fold(entries[index]->d_name[0]);
            if (entries[index]->d_name[0] != '.') {
                fold(with_dates ? entries[index]->d_ino : 0);
                survey(inner, with_dates);
            }
        }
    }
}

static void choose_path(char* path) {
    strcpy(path, "tree");
    for (unsigned depth = 1 + below(3); depth > 0; --depth) {
        sprintf(path + strlen(path), "/%c", "abcde"[below(depth > 1 ? 2 : 5)]);
    }
}

static void change_content(int file) {
    const unsigned offset = below(longest_file);
    const unsigned length = 1 + below(5000);
    memset(bytes, (int)below(256), length);
    struct stat status;
    fstat(file, &status);
    switch (below(6)) {
    case 0:
        fold_result(pwrite(file, bytes, length, offset));
        break;
    case 1:
        fold_result(write(file, bytes, length));
        break;
    case 2:
        fold_result(ftruncate(file, offset));
        break;
    case 3:
        fold_result(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, length));
        break;
    case 4:
        fold_result(fchmod(file, 0700 | below(64)));
        break;
    default: {
        unsigned char* map = mmap(NULL, longest_file, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (map != MAP_FAILED && offset < status.st_size) {
            memset(map, map[offset] + 1, offset);
        }
        munmap(map, longest_file);
    }
    }
}

static void change_something(void) {
    static const int flags[] = {0, 0, O_CREAT, O_APPEND, O_TRUNC, O_CREAT | O_EXCL};
    char path[40];
    char other[40];
    choose_path(path);
    choose_path(other);
    switch (below(12)) {
    case 0:
        fold_result(rename(path, other));
        break;
    case 1:
        fold_result(link(path, other));
        break;
    case 2:
        fold_result(remove(path));
        break;
    case 3:
        fold_result(mkdir(path, 0755));
        break;
    case 4:
        fold_result(symlink(other + strlen("tree/"), path));
        break;
    case 5:
        fold_result(chmod(path, 0700 | below(64)));
        break;
    case 6:
        fold_result(utimensat(AT_FDCWD, path, NULL, 0));
        break;
    case 7:
        fold_result(truncate(path, below(longest_file)));
        break;
    default: {
        const int reader = open(path, O_RDONLY);
        const int writer = open(path, O_RDWR | flags[below(6)], 0644);
        fold_result(writer);
        if (writer >= 0) {
            fold_result(flock(writer, LOCK_EX | LOCK_NB));
            fold_result(below(8) == 0 ? unlink(path) : 0);
            change_content(writer);
            fold_content(reader);
        }
        close(reader);
        close(writer);
    }
    }
}

static void make_tree(const char* path, int depth) {
    mkdir(path, 0755);
    for (char name = depth > 0 ? 'a' : 'c'; name < 'e'; ++name) {
        char inner[40];
        sprintf(inner, "%s/%c", path, name);
        if (name < 'c') {
            make_tree(inner, depth - 1);
            continue;
        }
        for (unsigned index = 0; index < longest_file; ++index) {
            bytes[index] = (unsigned char)below(256);
        }
        const int file = open(inner, O_WRONLY | O_CREAT, 0644);
        write(file, bytes, below(longest_file));
        close(file);
    }
}

int main(int argc, char** argv) {
    if (strcmp(argv[1], "make") == 0) {
        make_tree("tree", 2);
        return link("tree/c", "tree/a/e") != 0 || symlink("../d", "tree/b/e") != 0;
    }
    survey("tree", 1);
    const unsigned first_look = digest;
    if (strcmp(argv[1], "look") != 0) {
        digest = 0;
        state = (unsigned)atoi(argv[1]);
        for (int step = 0; step < 120; ++step) {
            change_something();
        }
        survey("tree", 0);
    }
    printf("%u", digest);
    if (argc == 4 && (first_look != strtoul(argv[2], NULL, 10) || digest != strtoul(argv[3], NULL, 10))) {
        return 1;
    }
    for (long turn = argc == 4 ? 300000000 : 0; turn > 0; --turn) {
        __asm__ volatile("");
    }
    return 0;
}
