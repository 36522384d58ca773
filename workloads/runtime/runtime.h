// What a built-in workload has instead of a C library.
#pragma once

#include <stdint.h>

#include PMUSIM_ARCHITECTURE_HEADER

/// Each workload defines this.
int workload_main(int argc, char** argv);

_Noreturn void exit_with(int status);

/// Argument `index` times `scale`, which is a power of ten; the argument may have decimals. If it is missing
/// and `fallback` is 0, or it is no number above 0, the program prints `usage` and exits.
uint64_t number_argument(int argc, char** argv, int index, uint64_t scale, uint64_t fallback,
                         const char* usage);

/// Calls `handler` once, after that many microseconds.
void set_alarm(uint64_t microseconds, void (*handler)(int));
