// What a built-in workload has instead of a C library.
#pragma once

#include <stdint.h>

// It gives the system calls, the entry point, and count_down(), copy_16_bytes() and load_word() as in
// arm32.h.
#include PMUSIM_ARCHITECTURE_HEADER

#define NOINLINE __attribute__((noinline))

enum { kib = 1024 };

/// Each workload defines this.
int workload_main(int argc, char** argv);

_Noreturn void exit_with(int status);

/// Argument `index` times `scale`, which is a power of ten; the argument may have decimals. If it is missing
/// and `fallback` is 0, or it is no number above 0, the program prints `usage` and exits.
uint64_t number_argument(int argc, char** argv, int index, uint64_t scale, uint64_t fallback,
                         const char* usage);

/// Calls `handler` once, after that many microseconds.
void set_alarm(uint64_t microseconds, void (*handler)(int));

/// An argument that is a whole number up to `most`.
unsigned long count_argument(int argc, char** argv, int index, unsigned long fallback, unsigned long most,
                             const char* usage);

/// The next of a fixed series of random numbers (xorshift).
static inline uint32_t next_random(uint32_t* state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return *state;
}

/// Keeps the compiler from removing the work that made `value`, or the branch that leads here.
static inline void keep(unsigned long value) {
    __asm__ volatile("" : : "r"(value));
}
