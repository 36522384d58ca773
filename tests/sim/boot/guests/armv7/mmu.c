// Every kind of descriptor, and every fault of a walk.

#include "tables.h"

#define TLBIMVA "p15, 0, %0, c8, c7, 1"
#define ATS1CPR "p15, 0, %0, c7, c8, 0"
#define ATS1CUW "p15, 0, %0, c7, c8, 3"
#define PAR "p15, 0, %0, c7, c4, 0"

enum { AREA = 0x40000000, FRAME = 0x61000000, DOMAIN = 5, SVC_0 = 0xef000000 };
enum Kind { KIND_SUPERSECTION, KIND_SECTION, KIND_LARGE, KIND_SMALL, KINDS };

static const char* const kind_names[] = {"supersection", "section", "large page", "small page"};
// As far into each kind as there is room for.
static const u32 offsets[] = {0xf23450, 0xf3450, 0xf450, 0x450};

static void map(enum Kind kind, u32 ap, int execute_never) {
    for (int copy = 0; copy < 16; ++copy) {
        const u32 whole =
            section(FRAME, ap, kind == KIND_SECTION ? DOMAIN : 0) | (execute_never ? SECTION_XN : 0);
        first_table[AREA / MIB + copy] = kind == KIND_SUPERSECTION ? whole | SUPERSECTION
                                         : kind == KIND_SECTION    ? whole
                                                                   : page_table(second_table, DOMAIN);
        second_table[copy] = kind == KIND_LARGE ? large_page(FRAME, ap) | (execute_never ? LARGE_XN : 0)
                                                : small_page(FRAME, ap) | (execute_never ? SMALL_XN : 0);
    }
    WRITE(TLBIALL, 0);
}

static void print_status(const char* name, u32 entry, u32 mode, u32 address) {
    attempt(entry, mode, address, SVC_0);
    const u32 vector = outcome.vector;
    print_field(name, vector == DATA_ABORT ? READ(DFSR) : vector == PREFETCH_ABORT ? read_ifsr() : 0);
}

// Prints the fault status of each kind of access, or 0.
static void probe(const char* name, u32 setting, u32 address) {
    print(name);
    print_field("setting", setting);
    for (u32 mode = USR; mode <= SVC; mode += SVC - USR) {
        print_status("read", SNIPPET(".arm", "ldr r2, [r0]"), mode, address);
        print_status("write", SNIPPET(".arm", "str r1, [r0]"), mode, address);
        print_status("execute", address, mode, 0);
    }
    print_status("ldrt", SNIPPET(".arm", "ldrt r2, [r0]"), SVC, address);
    print_status("strt", SNIPPET(".arm", "strt r1, [r0]"), SVC, address);
    print("\n");
}

static void permissions(enum Kind kind) {
    const u32 address = AREA + offsets[kind];
    print_line(kind_names[kind], kind);
    map(kind, FULL_ACCESS, 0);
    IN_ARM("reaches its frame", USR, address, 0, "ldr r2, [r0, #4]");
    WRITE(ATS1CPR, address);
    print_line("par", READ(PAR) & 0xfffff003);
    for (u32 ap = 0; ap < 8; ++ap) {
        map(kind, ap, 0);
        probe("ap", ap, address);
    }
    WRITE(ATS1CUW, address);
    print_line("par", READ(PAR));
    map(kind, FULL_ACCESS, 1);
    probe("execute never", 1, address);

    WRITE(SCTLR, READ(SCTLR) | SCTLR_AFE);
    for (u32 ap = 0; ap < 8; ++ap) {
        map(kind, ap, 0);
        probe("access flag", ap, address);
    }
    WRITE(SCTLR, READ(SCTLR) & ~SCTLR_AFE);

    // The TLBs need no invalidation after a write to DACR.
    map(kind, 6, 1);
    for (int access = 3; access >= 0 && kind != KIND_SUPERSECTION; --access) {
        WRITE(DACR, 1 | access << 2 * DOMAIN);
        probe("domain", access, address);
    }
    WRITE(DACR, EVERY_DOMAIN_CLIENT);
}

static void precise_faults(void) {
    const u32 end = AREA + 0x1000;
    map(KIND_SMALL, FULL_ACCESS, 0);
    second_table[1] = 0;
    WRITE(TLBIALL, 0);
    probe("no section", 0, AREA - MIB);
    probe("no page", 0, end);
    IN_BOTH("load that writes back", USR, end - 4, 0, "ldr r2, [r0, #4]!");
    IN_BOTH("load across pages", USR, end - 2, 0, "ldr r2, [r0]");
    IN_BOTH("stm across pages", SVC, end - 4, 0, "stmia r0!, {r2, r3}");
    IN_BOTH("branch to no page", USR, end, 0, "blx r0");
    // The first half of a wide NOP.
    WORD_AT(end - 4) = 0xf3afbf00;
    IN_ARM("instruction across pages", USR, end - 3, 0, "bx r0");

    second_table[1] = small_page(FRAME, 1);
    IN_BOTH("ldrt across pages", SVC, end - 2, 0, "ldrt r2, [r0]");
    IN_BOTH("strbt", SVC, end - 1, 0, "strbt r2, [r0]; adds r0, #1; strbt r2, [r0]");
    IN_BOTH("ldrsht", SVC, end - 4, 0, "ldrsht r2, [r0]; adds r0, #4; ldrsbt r3, [r0]");
    IN_THUMB("ldrht with an offset", SVC, end - 4, 0, "ldrht r2, [r0, #2]; ldrht r3, [r0, #4]");
    IN_ARM("ldrt that writes back", SVC, end - 4, 4, "ldrt r2, [r0], r1; ldrt r3, [r0], #4");
}

static void address_spaces(void) {
    static volatile u32 low_table[2048] __attribute__((aligned(8192)));
    for (u32 asid = 1; asid <= 2; ++asid) {
        second_table[0] = small_page(FRAME + asid * 0x1000, FULL_ACCESS) | NOT_GLOBAL;
        WRITE(CONTEXTIDR, asid);
        WRITE(TLBIMVA, AREA | asid);
        print_line("address space", WORD_AT(AREA));
    }

    second_table[0xf0] = small_page((u32)arm_vectors, FULL_ACCESS);
    first_table[0xfff] = page_table(second_table, 0);
    WRITE(VBAR, 0);
    WRITE(SCTLR, READ(SCTLR) | SCTLR_V);
    IN_BOTH("high vectors", USR, 0, 0, "udf #1");

    // TTBR0 serves the lower half, and TTBR1 the vectors.
    for (int index = 0; index < 2048; ++index) {
        low_table[index] = first_table[index];
    }
    low_table[AREA / MIB] = 0;
    WRITE(TTBR1, first_table);
    WRITE(TTBCR, 1);
    WRITE(TTBR0, low_table);
    WRITE(TLBIALL, 0);
    probe("ttbr0", 1, AREA);
    print_line("ttbr1", WORD_AT(0xffff0000));
}

int main(void) {
    for (enum Kind kind = 0; kind < KINDS; ++kind) {
        WORD_AT(FRAME + offsets[kind]) = SVC_0;
        WORD_AT(FRAME + offsets[kind] + 4) = 0x100 + kind;
        WORD_AT(FRAME + kind * 0x1000) = 0x200 + kind;
    }
    enable_mmu();
    for (enum Kind kind = 0; kind < KINDS; ++kind) {
        permissions(kind);
    }
    precise_faults();
    address_spaces();
    print("done\n");
}
