/* Guests print what they observe, one fact to a line, so that two runs can be compared. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <string.h>

static inline void show(const char* text, long long value) {
    printf("%s = %lld %s\n", text, value, value == -1 ? strerrorname_np(errno) : "");
}

#define SHOW(expression) show(#expression, (long long)(expression))
