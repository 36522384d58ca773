// Firmware for any board that boots, which does what its command line says. The build defines UART, UART_ID,
// GICD, GICC and CONDUIT, and for a 16550 IS_16550.

#include <stdint.h>

typedef unsigned long word;

#define REGISTER(address) (*(volatile uint32_t*)(word)(address))
#define WIDE (sizeof(word) == 8 ? 0x40000000 : 0)

#ifdef IS_16550
#define CAN_SEND() (REGISTER(UART + 0x14) & 0x20)
#define HAS_BYTE() (REGISTER(UART + 0x14) & 0x01)
#define ENABLE_RECEIVE_INTERRUPT() (REGISTER(UART + 0x04) = 0x01)
#define SET_UP_UART() (REGISTER(UART + 0x08) = 0x07)
#else
#define CAN_SEND() !(REGISTER(UART + 0x18) & 0x20)
#define HAS_BYTE() !(REGISTER(UART + 0x18) & 0x10)
#define ENABLE_RECEIVE_INTERRUPT() (REGISTER(UART + 0x38) = 0x50)
#define SET_UP_UART() (REGISTER(UART + 0x30) = 0x301)
#endif

enum {
    PSCI_VERSION = 0x84000000,
    CPU_SUSPEND,
    CPU_OFF,
    CPU_ON,
    AFFINITY_INFO,
    MIGRATE,
    MIGRATE_INFO_TYPE,
    SYSTEM_OFF = 0x84000008,
    SYSTEM_RESET,
    PSCI_FEATURES,
};

long call_firmware(word function, word first, word second, word third);
void secondary_start(void);

static volatile word secondary_context;
static volatile int secondary_may_end;

static void put(char letter) {
    while (!CAN_SEND()) {
    }
    REGISTER(UART) = letter;
}

static void print(const char* text) {
    while (*text) {
        put(*text++);
    }
}

static void show(const char* name, long value) {
    print(name);
    print(value < 0 && value > -16 ? " -" : " ");
    const word size = value < 0 && value > -16 ? -value : value;
    for (int shift = 8 * sizeof size - 4; shift >= 0; shift -= 4) {
        if (size >> shift || shift == 0) {
            put("0123456789abcdef"[size >> shift & 15]);
        }
    }
    put('\n');
}

static int same(const char* one, const char* other) {
    for (; *one && *one == *other; ++one, ++other) {
    }
    return *one == *other;
}

/// The value of the first property of that name, or null.
static const uint32_t* property(const uint32_t* tree, const char* name) {
    enum { BEGIN_NODE = 1, PROPERTY = 3, END = 9 };
    const char* names = (const char*)tree + __builtin_bswap32(tree[3]);
    const uint32_t* at = tree + __builtin_bswap32(tree[2]) / 4;
    for (uint32_t tag; (tag = __builtin_bswap32(*at++)) != END;) {
        if (tag == PROPERTY && same(names + __builtin_bswap32(at[1]), name)) {
            return at + 2;
        }
        if (tag == PROPERTY) {
            at += 2 + (__builtin_bswap32(at[0]) + 3) / 4;
        }
        while (tag == BEGIN_NODE && *at++ >> 24 != 0) {
        }
    }
    return 0;
}

static void describe(const uint32_t* tree) {
    show("tree", (word)tree);
    const uint32_t* start = property(tree, "linux,initrd-start");
    if (start) {
        const word end = __builtin_bswap32(property(tree, "linux,initrd-end")[1]);
        show("initrd", __builtin_bswap32(start[1]));
        for (word address = __builtin_bswap32(start[1]); address < end; ++address) {
            put(*(const char*)address);
        }
    }
}

static void enable_interrupt(unsigned id) {
    REGISTER(GICD + 0x100 + id / 32 * 4) = 1u << id % 32;
    REGISTER(GICD + 0x800 + id / 4 * 4) = 1u << id % 4 * 8;
    REGISTER(GICD) = 1;
    REGISTER(GICC + 0x04) = 0xf0;
    REGISTER(GICC) = 1;
}

void run_secondary(word context) {
    enable_interrupt(0);
    secondary_context = context;
    while (!secondary_may_end) {
    }
    REGISTER(GICD + 0xf00) = 0x10000;  // SGI 0 to CPU 0
    call_firmware(CPU_OFF, 0, 0, 0);
    print("CPU_OFF returned\n");
}

static void start_and_stop_secondary(word context) {
    secondary_context = secondary_may_end = 0;
    show("on", call_firmware(CPU_ON | WIDE, 1, (word)secondary_start, context));
    while (!secondary_context) {
    }
    show("context", secondary_context);
    show("again", call_firmware(CPU_ON | WIDE, 1, (word)secondary_start, 0));
    show("affinity", call_firmware(AFFINITY_INFO | WIDE, 1, 0, 0));
    secondary_may_end = 1;
    show("suspend", call_firmware(CPU_SUSPEND | WIDE, 0, 0, 0));
    const uint32_t interrupt = REGISTER(GICC + 0x0c);
    REGISTER(GICC + 0x10) = interrupt;
    show("woken by", interrupt);
    while (call_firmware(AFFINITY_INFO | WIDE, 1, 0, 0) != 1) {
    }
}

static void use_psci(void) {
    show("version", call_firmware(PSCI_VERSION, 0, 0, 0));
    show("has CPU_ON", call_firmware(PSCI_FEATURES, CPU_ON | WIDE, 0, 0));
    show("has MIGRATE", call_firmware(PSCI_FEATURES, MIGRATE, 0, 0));
    show("unknown", call_firmware(0x80000000, 0, 0, 0));
    show("migration", call_firmware(MIGRATE_INFO_TYPE, 0, 0, 0));
    show("no such CPU", call_firmware(CPU_ON | WIDE, 2, (word)secondary_start, 0));
    show("no such entry", call_firmware(CPU_ON | WIDE, 1, 0x1000, 0));
    enable_interrupt(0);
    start_and_stop_secondary(0xabc);
    start_and_stop_secondary(0xdef);
}

/// Returns whether it was the full stop that ends the input.
static int echo_byte(void) {
    const char byte = REGISTER(UART);
    put(byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte);
    return byte == '.';
}

static void echo_by_polling(void) {
    do {
        while (!HAS_BYTE()) {
        }
    } while (!echo_byte());
}

// As Linux does, it prints for a while, and then sets the UART up and throws away what it finds there.
static void set_up_for_interrupts(void) {
    for (int count = 0; count < 50000; ++count) {
        (void)CAN_SEND();
    }
    SET_UP_UART();
    while (HAS_BYTE()) {
        (void)REGISTER(UART);
    }
    enable_interrupt(UART_ID);
    ENABLE_RECEIVE_INTERRUPT();
}

static void echo_by_interrupt(void) {
    set_up_for_interrupts();
    for (;;) {
        put('>');
        __asm__ volatile("wfi");
        const uint32_t interrupt = REGISTER(GICC + 0x0c);
        while (HAS_BYTE()) {
            if (echo_byte()) {
                return;
            }
        }
        REGISTER(GICC + 0x10) = interrupt;
    }
}

// It has not slept yet, and is busy for a good part of the time that it took to start.
static void work_before_first_prompt(void) {
    set_up_for_interrupts();
    for (int count = 0; count < 25000; ++count) {
        if (HAS_BYTE()) {
            print("too early\n");
            return;
        }
    }
    echo_by_polling();
}

void run(const uint32_t* tree) {
    const char* command = (const char*)property(tree, "bootargs");
    if (!command) {
        describe(tree);
    } else if (same(command, "psci")) {
        use_psci();
    } else if (same(command, "poll")) {
        print("ready\n");
        echo_by_polling();
    } else if (same(command, "interrupt")) {
        echo_by_interrupt();
    } else if (same(command, "busy")) {
        work_before_first_prompt();
    } else if (same(command, "sleep")) {
        __asm__ volatile("wfi");
    } else if (same(command, "spin")) {
        print("ready\n");
        for (;;) {
        }
    } else if (same(command, "fault")) {
        __asm__ volatile(".global faulting_store\nfaulting_store: str %0, [%0]" : : "r"((word)0x3000000));
    } else if (same(command, "cpu-off")) {
        call_firmware(CPU_OFF, 0, 0, 0);
    } else if (same(command, "reset")) {
        call_firmware(SYSTEM_RESET, 0, 0, 0);
    }
    call_firmware(SYSTEM_OFF, 0, 0, 0);
}
