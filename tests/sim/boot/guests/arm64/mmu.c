// Random tables for the upper half, each tried with every kind of access.

#include "board.h"

enum { ROUNDS = 160, MOST_ENTRIES = 8192, LAST_LEVEL = 3, PAR_NS = 1 << 9, RET = 0xd65f03c0 };
/// Between the device tree and the program.
static uint32_t* const target = (uint32_t*)(RAM + 0x180000);

static uint64_t tables[LAST_LEVEL + 1][MOST_ENTRIES] __attribute__((aligned(65536)));

static uint64_t random_bits(void) {
    static uint64_t state = 0x9e3779b97f4a7c15;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

static int one_in(unsigned count) {
    return random_bits() % count == 0;
}

static uint64_t random_leaf(unsigned level, unsigned shift) {
    const uint64_t ap_ng_pxn_uxn = 3 << 6 | NG | 3ULL << 53;
    const uint64_t beyond_40_bits = one_in(20) ? 1ULL << 41 : 0;
    const uint64_t kind = one_in(12) ? 0 : level == LAST_LEVEL ? PAGE : BLOCK;
    return (uint64_t)target >> shift << shift | beyond_40_bits | kind | NORMAL | INNER_SHAREABLE |
           (one_in(10) ? 0 : AF) | (random_bits() & ap_ng_pxn_uxn);
}

/// Returns an address that the new tables lead towards `target`.
static uint64_t map_at_random(unsigned address_bits, unsigned granule_shift) {
    const uint64_t table_limits = 15ULL << 59;
    const unsigned index_bits = granule_shift - 3;
    const uint64_t address = random_bits() | ~0ULL << address_bits;
    unsigned level = LAST_LEVEL - (address_bits - granule_shift - 1) / index_bits;
    WRITE(ttbr1_el1, tables[level]);
    for (;; ++level) {
        const unsigned shift = granule_shift + (LAST_LEVEL - level) * index_bits;
        uint64_t* entry =
            &tables[level][(address & ~(~0ULL << address_bits)) >> shift & ((1 << index_bits) - 1)];
        if (level == LAST_LEVEL || (shift <= 30 && one_in(3))) {
            *entry = random_leaf(level, shift);
            return address >> shift << shift | ((uint64_t)target & ~(~0ULL << shift));
        }
        *entry = (uint64_t)tables[level + 1] | (one_in(20) ? 0 : TABLE) |
                 (random_bits() & random_bits() & table_limits);
    }
}

static void access(uint64_t address) {
    DO_WITH("cmp xzr, xzr; ldr w0, [%0]; str w0, [%0, #4]; blr %0", address);
}

int main(void) {
    const uint64_t small_granule = 2ULL << 30;
    const uint64_t large_granule = 3ULL << 30;
    *target = RET;
    DO_WITH("dc cvau, %0; dsb sy; ic ivau, %0; dsb sy; isb", target);
    for (unsigned round = 0; round < ROUNDS; ++round) {
        const int is_large = one_in(2);
        const unsigned address_bits = 25 + random_bits() % 24;
        const uint64_t address = map_at_random(address_bits, is_large ? 16 : 12);
        turn_mmu_on((64 - address_bits) << 16 | (is_large ? large_granule : small_granule));
        show("address", address);
        DO_WITH("at s1e1r, %0; isb", address);
        show("  s1e1r", READ(par_el1) & ~PAR_NS);
        DO_WITH("at s1e0w, %0; isb", address);
        show("  s1e0w", READ(par_el1) & ~PAR_NS);
        access(address);
        DO_WITH("cmp xzr, xzr; ldtr w0, [%0]; sttr w0, [%0, #4]", address);
        run_at_el0((void (*)(uint64_t))((uint64_t)access + EL0_ALIAS), address);
        DO_WITH("cmp xzr, xzr; ldr w0, [%0]", address ^ 1ULL << address_bits);
    }
    return 0;
}
