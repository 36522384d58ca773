/* Makes a function, runs it until it is hot, and changes it, again and again. */
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "show.h"

enum { size = 4096, versions = 40, calls = 300 };

/* Returns a number below 256. */
static void compile(uint32_t* code, uint32_t number) {
#if defined(__aarch64__)
    code[0] = 0x52800000 | number << 5; /* mov w0, #number */
    code[1] = 0xd65f03c0;               /* ret */
#elif defined(__arm__)
    code[0] = 0xe3a00000 | number; /* mov r0, #number */
    code[1] = 0xe12fff1e;          /* bx lr */
#else
    code[0] = 0x03e00008;          /* jr ra */
    code[1] = 0x24020000 | number; /* li v0, number */
#endif
}

/* Returns how many calls ran another version. */
static int count_stale_calls(uint32_t* written, char* run, int protects) {
    int stale = 0;
    for (int version = 0; version < versions; ++version) {
        if (protects) {
            mprotect(written, size, PROT_READ | PROT_WRITE);
        }
        compile(written, version);
        if (protects) {
            mprotect(written, size, PROT_READ | PROT_EXEC);
        }
        __builtin___clear_cache(run, run + 2 * sizeof *written);
        for (int call = 0; call < calls; ++call) {
            stale += ((int (*)(void))run)() != version;
        }
    }
    return stale;
}

int main(void) {
    void* const page =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const int in_place = count_stale_calls(page, page, 0);
    const int with_changing_rights = count_stale_calls(page, page, 1);

    const int file = memfd_create("code", 0);
    ftruncate(file, size);
    const int through_another_view =
        count_stale_calls(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0),
                          mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0), 0);
    SHOW(in_place);
    SHOW(with_changing_rights);
    SHOW(through_another_view);
    return 0;
}
