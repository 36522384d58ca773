// Runs snippets of code in a chosen mode, and prints the exception that ends each.

#pragma once

typedef unsigned u32;

#define WORD_AT(address) (*(volatile u32*)(address))
#define READ(name)                                \
    ({                                            \
        u32 value_;                               \
        asm volatile("mrc " name : "=r"(value_)); \
        value_;                                   \
    })
#define WRITE(name, value) asm volatile("mcr " name "\n dsb\n isb" : : "r"(value) : "memory")

#define SCTLR "p15, 0, %0, c1, c0, 0"
#define CPACR "p15, 0, %0, c1, c0, 2"
#define TTBR0 "p15, 0, %0, c2, c0, 0"
#define TTBR1 "p15, 0, %0, c2, c0, 1"
#define TTBCR "p15, 0, %0, c2, c0, 2"
#define DACR "p15, 0, %0, c3, c0, 0"
#define DFSR "p15, 0, %0, c5, c0, 0"
#define IFSR "p15, 0, %0, c5, c0, 1"
#define DFAR "p15, 0, %0, c6, c0, 0"
#define IFAR "p15, 0, %0, c6, c0, 2"
#define TLBIALL "p15, 0, %0, c8, c7, 0"
#define VBAR "p15, 0, %0, c12, c0, 0"
#define CONTEXTIDR "p15, 0, %0, c13, c0, 1"

enum { USR = 0x10, FIQ = 0x11, IRQ = 0x12, SVC = 0x13, ABT = 0x17, UND = 0x1b, SYS = 0x1f };
enum { PSR_T = 0x20, PSR_I = 0x80 };
enum { PREFETCH_ABORT = 3, DATA_ABORT = 4 };
enum { UART = 0x10009000, GIC_CPU = 0x1e000100, GIC_DISTRIBUTOR = 0x1e001000 };

extern volatile struct {
    u32 r[4], lr, vector, spsr, cpsr;
} outcome;
extern char arm_vectors[], thumb_vectors[];
void attempt(u32 entry, u32 psr, u32 r0, u32 r1);

// The bits that are DFSR's domain are unknown here.
static inline u32 read_ifsr(void) {
    return READ(IFSR) & ~0xf0;
}

static inline void print(const char* text) {
    while (*text) {
        WORD_AT(UART) = *text++;
    }
}

static inline void print_field(const char* name, u32 value) {
    print(" ");
    print(name);
    print("=");
    for (int shift = (31 - __builtin_clz(value | 1)) & ~3; shift >= 0; shift -= 4) {
        WORD_AT(UART) = "0123456789abcdef"[(value >> shift) & 15];
    }
}

static inline void print_line(const char* name, u32 value) {
    print(name);
    print_field("value", value);
    print("\n");
}

static __attribute__((noinline, unused)) void run_and_print(const char* name, u32 entry, u32 psr, u32 r0,
                                                            u32 r1) {
    static const char* const vectors[] = {"reset",      "undefined", "svc", "prefetch abort",
                                          "data abort", "hyp",       "irq", "fiq"};
    static const char* const registers[] = {"r0", "r1", "r2", "r3"};
    attempt(entry, psr, r0, r1);
    print(name);
    print(": ");
    print(vectors[outcome.vector]);
    if (outcome.vector == DATA_ABORT) {
        print_field("dfsr", READ(DFSR));
        print_field("dfar", READ(DFAR));
    } else if (outcome.vector == PREFETCH_ABORT) {
        print_field("ifsr", read_ifsr());
        print_field("ifar", READ(IFAR));
    }
    print_field("lr-entry", outcome.lr - entry);
    print_field("spsr", outcome.spsr);
    print_field("cpsr", outcome.cpsr);
    for (int number = 0; number < 4; ++number) {
        print_field(registers[number], outcome.r[number]);
    }
    print("\n");
}

// The address of a snippet, which ends in an SVC.
#define SNIPPET(state, code)                                                                             \
    ({                                                                                                   \
        u32 entry_;                                                                                      \
        asm(".pushsection .text.snippets, \"ax\"\n .syntax unified\n .fpu neon\n .arch_extension sec\n " \
            ".balign 4\n" state "\n .Lsnippet%=:\n" code                                                 \
            "\n svc #0\n .ltorg\n .popsection\n .arm\n"                                                  \
            "movw %0, #:lower16:.Lsnippet%=\n movt %0, #:upper16:.Lsnippet%="                            \
            : "=r"(entry_));                                                                             \
        entry_;                                                                                          \
    })

#define IN_ARM(name, psr, r0, r1, code) run_and_print(name, SNIPPET(".arm", code), psr, (u32)(r0), (u32)(r1))
#define IN_THUMB(name, psr, r0, r1, code) \
    run_and_print(name " in Thumb", SNIPPET(".thumb", code), (psr) | PSR_T, (u32)(r0), (u32)(r1))
#define IN_BOTH(...) IN_ARM(__VA_ARGS__), IN_THUMB(__VA_ARGS__)

static inline void enable_gic(u32 interrupts) {
    WORD_AT(GIC_DISTRIBUTOR) = 1;
    WORD_AT(GIC_DISTRIBUTOR + 0x100) = interrupts;
    WORD_AT(GIC_CPU + 4) = 0xf0;
    WORD_AT(GIC_CPU) = 1;
}

static inline void acknowledge_interrupt(void) {
    WORD_AT(GIC_CPU + 0x10) = WORD_AT(GIC_CPU + 0xc);
}
