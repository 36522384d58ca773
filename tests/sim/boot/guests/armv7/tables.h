// Translation tables in the short-descriptor format.

#pragma once

#include "harness.h"

enum { MIB = 1 << 20, RAM = 0x60000000 };
enum { SCTLR_M = 1, SCTLR_A = 2, SCTLR_V = 1 << 13, SCTLR_AFE = 1 << 29 };
enum { FULL_ACCESS = 3, EVERY_DOMAIN_CLIENT = 0x55555555 };
enum { SECTION_XN = 1 << 4, SUPERSECTION = 1 << 18, SMALL_XN = 1, LARGE_XN = 1 << 15, NOT_GLOBAL = 1 << 11 };

static volatile u32 first_table[4096] __attribute__((aligned(16384)));
static volatile u32 second_table[256] __attribute__((aligned(1024)));

// All of these are Normal, cached memory. `ap` is AP[2:0].

static inline u32 section(u32 address, u32 ap, u32 domain) {
    return address | (ap >> 2) << 15 | (ap & 3) << 10 | domain << 5 | 0xe;
}

static inline u32 small_page(u32 address, u32 ap) {
    return address | (ap >> 2) << 9 | (ap & 3) << 4 | 0xe;
}

static inline u32 large_page(u32 address, u32 ap) {
    return small_page(address, ap) ^ 3;
}

static inline u32 page_table(volatile u32* table, u32 domain) {
    return (u32)table | domain << 5 | 1;
}

static inline void enable_mmu(void) {
    static const u32 own_sections[] = {RAM / MIB, UART / MIB, GIC_CPU / MIB};
    for (int index = 0; index < 3; ++index) {
        first_table[own_sections[index]] = section(own_sections[index] * MIB, FULL_ACCESS, 0);
    }
    WRITE(TTBR0, first_table);
    WRITE(DACR, EVERY_DOMAIN_CLIENT);
    WRITE(TLBIALL, 0);
    WRITE(SCTLR, READ(SCTLR) | SCTLR_M);
}
