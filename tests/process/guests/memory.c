/* Mappings, their rights and their faults. */
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine.h"
#include "show.h"

enum { page = 4096, read_write = PROT_READ | PROT_WRITE, anonymous = MAP_PRIVATE | MAP_ANONYMOUS };

static sigjmp_buf escape;
static siginfo_t fault;

static void on_fault(int signal, siginfo_t* info, void* context) {
    fault = *info;
    siglongjmp(escape, 1);
}

static void try_to_write(const char* what, volatile char* address) {
    if (sigsetjmp(escape, 1) == 0) {
        *address = 1;
        printf("%s: written\n", what);
    } else {
        /* qemu gives a wrong address with SIGBUS. */
        const int there = fault.si_signo == SIGBUS || fault.si_addr == address;
        printf("%s: signal %d code %d there %d\n", what, fault.si_signo, fault.si_code, there);
    }
}

static void map_anonymous_memory(void) {
    char* pages = mmap(NULL, 4 * page, read_write, anonymous, -1, 0);
    SHOW(*(volatile char*)pages);
    memset(pages, 7, 4 * page);
    SHOW(*(volatile char*)pages);
    SHOW(mprotect(pages + page, page, PROT_READ));
    try_to_write("read-only", pages + page + 5);
    try_to_write("its neighbour", pages + page - 1);
    SHOW(munmap(pages + 2 * page, page));
    try_to_write("a hole", pages + 2 * page);
    SHOW(munmap(pages + 1, page));
    SHOW((long)mmap(NULL, 0, read_write, anonymous, -1, 0));
    SHOW(madvise(pages + 3 * page, page, MADV_DONTNEED));
    SHOW(pages[3 * page]);
    SHOW((long)mremap(pages, page, 2 * page, 0));
    char* moved = mremap(pages, page, 600 * page, MREMAP_MAYMOVE);
    SHOW(moved[9] + moved[599 * page]);
    try_to_write("where it was", pages);
    SHOW(mmap(moved, page, read_write, anonymous | MAP_FIXED, -1, 0) == moved);
    SHOW(moved[9]);
}

static void map_a_file(void) {
    const int file = open("mapped", O_RDWR | O_CREAT | O_TRUNC, 0600);
    SHOW(pwrite(file, "second page", 11, page) + unlink("mapped"));
    char* view = mmap(NULL, 2 * page, read_write, MAP_PRIVATE, file, page);
    SHOW(view[11]);
    view[0] = 'S';
    puts(view);
    char first = 0;
    SHOW(pread(file, &first, 1, page) + close(file));
    SHOW(first);
    try_to_write("beyond the file", view + page);
    SHOW((long)mmap(NULL, page, PROT_READ, MAP_PRIVATE, file, 0));
}

/* A page that has gone back to its file has to be seen to change again. */
static void store_after_writing_back(void) {
    const int file = open("shared", O_RDWR | O_CREAT | O_TRUNC, 0600);
    ftruncate(file, 2 * 4096);
    volatile char* pages = mmap(NULL, 2 * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    int stale_reads = 0;
    for (char round = 1; round < 100; ++round) {
        char in_file = 0;
        pages[4096 + 7] = round;
        if (round % 2 == 0) {
            msync((char*)pages + 4096, 4096, MS_ASYNC);
        }
        pread(file, &in_file, 1, 4096 + 7);
        stale_reads += in_file != round;
    }
    SHOW(stale_reads);
    close(file);
}

static void move_the_break(void) {
    char* start = sbrk(16 * page);
    start[15 * page] = 5;
    sbrk(-16 * page);
    sbrk(16 * page);
    SHOW(start[15 * page]);
}

static void write_code(void) {
    unsigned* code = mmap(NULL, page, read_write, anonymous, -1, 0);
    for (unsigned value = 1; value <= 3; ++value) {
        mprotect(code, page, value == 1 ? read_write : read_write | PROT_EXEC);
        const unsigned function[] = RETURN_CONSTANT(value);
        memcpy(code, function, sizeof(function));
        __builtin___clear_cache(code, code + 2);
        if (sigsetjmp(escape, 1) == 0) {
            SHOW(((int (*)(void))code)());
        } else {
            printf("not executable: signal %d code %d\n", fault.si_signo, fault.si_code);
        }
    }
}

static int descend(int depth) {
    volatile char frame[3 * page];
    frame[0] = 1;
    return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

int main(void) {
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);
    map_anonymous_memory();
    map_a_file();
    store_after_writing_back();
    move_the_break();
    write_code();
    SHOW(descend(500));
    return 0;
}
