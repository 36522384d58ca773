// Takes one thing without end. The argument says which.

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { page = 4096, chunk = 1 << 20, pipe_capacity = 16 * page };

static char zeros[chunk];

static int new_file(void) {
    return open("big", O_RDWR | O_CREAT, 0600);
}

static void write_for_ever(int file) {
    while (write(file, zeros, chunk) > 0) {
    }
}

static void allow_all_descriptors(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void take_time(void) {
    for (;;) {
    }
}

static void take_ram(void) {
    for (;;) {
        volatile char* bytes = malloc(chunk);
        for (int offset = 0; offset < chunk; offset += page) {
            bytes[offset] = 1;
        }
    }
}

static void take_tasks(void) {
    for (;;) {
        fork();
    }
}

static void take_disk(void) {
    write_for_ever(new_file());
}

static void reserve_disk(void) {
    posix_fallocate(new_file(), 0, 64 * chunk);
}

static void take_disk_by_mapping(void) {
    const int file = new_file();
    for (off_t size = chunk; ftruncate(file, size) == 0; size += chunk) {
        char* bytes = mmap(NULL, chunk, PROT_READ | PROT_WRITE, MAP_SHARED, file, size - chunk);
        for (int offset = 0; offset < chunk; offset += page) {
            bytes[offset] = 1;
        }
        munmap(bytes, chunk);
    }
}

static void take_names(void) {
    char name[16];
    for (int count = 0;; ++count) {
        sprintf(name, "%d", count);
        mkdir(name, 0700);
    }
}

static void take_memory_file(void) {
    write_for_ever(memfd_create("big", 0));
}

static void take_pipes(void) {
    allow_all_descriptors();
    for (int ends[2]; pipe(ends) == 0;) {
        write(ends[1], zeros, pipe_capacity);
    }
    sleep(1);
}

static void take_descriptors(void) {
    allow_all_descriptors();
    int last = 0;
    for (int file; (file = open(".", O_RDONLY)) >= 0;) {
        last = file;
    }
    printf("%d %m\n", last);
}

static void take_mappings(void) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    long count = 0;
    while (mmap((char*)(1L << 32) + count * 2 * page, page, PROT_READ, flags, -1, 0) != MAP_FAILED) {
        ++count;
    }
    fprintf(stderr, "%ld hundred: %m\n", count / 100);
}

static void take_one_long_call(void) {
    const size_t size = 1UL << 38;
    const void* bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fprintf(stderr, "%#zx\n", write(open("/dev/null", O_WRONLY), bytes, size));
}

// Not greedy: what is closed or goes to a device takes no room.
static void take_and_give_back(void) {
    const int null = open("/dev/null", O_WRONLY);
    for (int round = 0; round < 100; ++round) {
        const int file = memfd_create("small", 0);
        write(file, zeros, chunk);
        close(file);
        write(null, zeros, chunk);
    }
}

static void take_the_terminal(void) {
    prctl(PR_SET_NAME,
          "\033[2J\xc2\x9b"
          "0m");
    __builtin_trap();
}

static const struct {
    const char* name;
    void (*take)(void);
} things[] = {
    {"time", take_time},
    {"ram", take_ram},
    {"tasks", take_tasks},
    {"disk", take_disk},
    {"reserved-disk", reserve_disk},
    {"mapped-disk", take_disk_by_mapping},
    {"names", take_names},
    {"memory-file", take_memory_file},
    {"pipes", take_pipes},
    {"descriptors", take_descriptors},
    {"mappings", take_mappings},
    {"long-call", take_one_long_call},
    {"little", take_and_give_back},
    {"terminal", take_the_terminal},
};

int main(int argc, char** argv) {
    for (unsigned index = 0; argc > 1 && index < sizeof things / sizeof *things; ++index) {
        if (strcmp(argv[1], things[index].name) == 0) {
            things[index].take();
            return 0;
        }
    }
    return 2;
}
