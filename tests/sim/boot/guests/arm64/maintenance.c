// What TLB and cache maintenance does to the refills that the PMU counts.

#include "board.h"

enum { L1D_REFILL = 0x03, L1D_TLB_REFILL = 0x05, L2_REFILL = 0x17, EXCEPTIONS = 0x09 };
enum { PAGE_BYTES = 4096, ASID_SHIFT = 48, WAY_SHIFT = 30, L1D_WAYS = 4, LINE_BYTES = 64 };

static const uint64_t upper_half = ~0ULL << 25;
static const uint64_t global_page = upper_half + PAGE_BYTES;
static uint64_t pages[512] __attribute__((aligned(PAGE_BYTES)));
static uint64_t top[512] __attribute__((aligned(PAGE_BYTES)));
static uint64_t data[2][512] __attribute__((aligned(PAGE_BYTES))) = {{0xaa}, {0xbb}};

static void count(unsigned event) {
    WRITE(pmevtyper0_el0, event);
    WRITE(pmcntenset_el0, 1);
    WRITE(pmcr_el0, 1);
}

/// What the counter gains over one load.
static uint64_t cost_of_load(uint64_t address) {
    uint64_t before, after;
    __asm__ volatile(".balign 16; mrs %0, pmevcntr0_el0; ldr %1, [%2]; mrs %1, pmevcntr0_el0"
                     : "=&r"(before), "=&r"(after)
                     : "r"(address)
                     : "memory");
    return after - before;
}

/// The address is in the TLBs and caches before `change`.
#define AFTER(label, address, change) \
    (cost_of_load(address), ({ change; }), show(label, cost_of_load(address)))

static uint64_t tlbi_operand(uint64_t asid, uint64_t address) {
    return asid << ASID_SHIFT | address << 8 >> 20;
}

static void set_asid(uint64_t asid) {
    WRITE(ttbr0_el1, (uint32_t)READ(ttbr0_el1) | asid << ASID_SHIFT);
}

static void try_tlbs(void) {
    count(L1D_TLB_REFILL);
    AFTER("TLB hit", upper_half, 0);
    AFTER("vae1", upper_half, DO_WITH("tlbi vae1, %0", tlbi_operand(0, upper_half)));
    AFTER("vae1 of another ASID", upper_half, DO_WITH("tlbi vae1, %0", tlbi_operand(7, upper_half)));
    AFTER("vae1 of another page", upper_half, DO_WITH("tlbi vae1, %0", tlbi_operand(0, global_page)));
    AFTER("vaae1", upper_half, DO_WITH("tlbi vaae1, %0", tlbi_operand(7, upper_half)));
    AFTER("aside1", upper_half, DO_WITH("tlbi aside1, %0", 0));
    AFTER("aside1 and a global page", global_page, DO_WITH("tlbi aside1, %0", 0));
    AFTER("vmalle1", global_page, DO("tlbi vmalle1"));
    AFTER("new ASID", upper_half, set_asid(1));
    AFTER("new ASID and a global page", global_page, set_asid(2));
}

static void invalidate_set_zero(void) {
    for (uint64_t way = 0; way < L1D_WAYS; ++way) {
        DO_WITH("dc cisw, %0", way << WAY_SHIFT | (uint64_t)data[0] % (2 * PAGE_BYTES));
    }
}

static void try_caches(void) {
    count(L1D_REFILL);
    AFTER("L1 after cvac", upper_half, DO_WITH("dc cvac, %0", upper_half));
    AFTER("L1 after civac", upper_half, DO_WITH("dc civac, %0", upper_half));
    AFTER("L1 after civac of another line", upper_half, DO_WITH("dc civac, %0", upper_half + LINE_BYTES));
    AFTER("L1 after cisw", upper_half, invalidate_set_zero());
    count(L2_REFILL);
    AFTER("L2 after civac", upper_half, DO_WITH("dc civac, %0", upper_half));
    AFTER("L2 after the L1's cisw", upper_half, invalidate_set_zero());
    count(EXCEPTIONS);
    show("exceptions of an unmapped load", cost_of_load(global_page + PAGE_BYTES));
}

static volatile uint64_t seen;
static const uint64_t small_upper_half = 39 << 16 | 2ULL << 30;

static void watch_page(void) {
    WRITE(ttbr1_el1, top);
    turn_mmu_on(small_upper_half);
    for (;;) {
        seen = *(volatile uint64_t*)global_page;
    }
}

static void wait_until_seen(uint64_t value) {
    while (seen != value) {
    }
    show("the other core reads", seen);
}

int main(void) {
    const uint64_t attributes = PAGE | AF | NORMAL | INNER_SHAREABLE;
    top[0] = (uint64_t)pages | TABLE;
    pages[0] = (uint64_t)data[0] | attributes | NG;
    pages[1] = (uint64_t)data[1] | attributes;
    WRITE(ttbr1_el1, top);
    turn_mmu_on(small_upper_half);
    try_tlbs();
    try_caches();

    start_core(1, watch_page);
    wait_until_seen(data[1][0]);
    pages[1] = (uint64_t)data[0] | attributes;
    DO_WITH("dsb sy; tlbi vaae1is, %0; dsb sy", tlbi_operand(0, global_page));
    wait_until_seen(data[0][0]);
    return 0;
}
