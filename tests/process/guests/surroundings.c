/* Does a guest find itself and its board in /proc and /sys, and nothing of the simulator? */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "show.h"

static void print_file(const char* path) {
    printf("%s:\n", path);
    FILE* file = fopen(path, "r");
    for (int letter; file != NULL && (letter = getc(file)) != EOF;) {
        putchar(letter == 0 ? '|' : letter);
    }
    if (file != NULL) {
        fclose(file);
    }
}

static void print_folder(const char* path) {
    printf("%s:", path);
    DIR* folder = opendir(path);
    for (const struct dirent* entry; (entry = readdir(folder)) != NULL;) {
        printf(" %s", entry->d_name);
    }
    closedir(folder);
    puts("");
}

static void try_ways_out(void) {
    symlink("/proc/self", "own");
    const int folder = open("/proc/self", O_RDONLY);
    SHOW(open("/proc/self/mem", O_RDONLY));
    SHOW(open("own/mem", O_RDONLY));
    SHOW(open("/dev/fd/../mem", O_RDONLY));
    SHOW(open("/proc/self/root/proc/thread-self/mem", O_RDONLY));
    SHOW(open("/sys/../proc/1/mountinfo", O_RDONLY));
    SHOW(openat(folder, "../1/mountinfo", O_RDONLY));
    SHOW(open("own/fd/4", O_RDONLY));
    SHOW(open("own/stat", O_WRONLY));
    SHOW(chmod("own/comm", 0));

    /* The working folder is known by its name, and that can become a link. */
    mkdir("moved", 0700);
    char* const name = realpath("moved", NULL);
    SHOW(chdir(name) + rmdir(name) + symlink("/proc/self", name));
    SHOW(open("mem", O_RDONLY));
    SHOW(fchdir(folder));
    print_file("comm");
    SHOW(socket(AF_PACKET, SOCK_DGRAM, 0));
}

int main(int count, char** paths) {
    for (int index = 1; index < count; ++index) {
        print_file(paths[index]);
    }
    print_folder("/proc");
    print_folder("/proc/self/fd");
    SHOW(sysconf(_SC_NPROCESSORS_CONF));

    pthread_attr_t attributes;
    char* stack;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, (void**)&stack, &size);
    const int finds_its_stack = (char*)&size > stack && (char*)&size < stack + size;
    SHOW(finds_its_stack);
    try_ways_out();
    return 0;
}
