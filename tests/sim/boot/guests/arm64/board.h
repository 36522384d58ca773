// What the bare-metal programs for QEMU's virt and virt-a53 share. Each prints what it sees.
#pragma once

#include <stdint.h>

#define READ(name)                                                   \
    ({                                                               \
        uint64_t value_;                                             \
        __asm__ volatile("mrs %0, " #name : "=r"(value_)::"memory"); \
        value_;                                                      \
    })
#define WRITE(name, value) __asm__ volatile("msr " #name ", %0; isb" ::"r"((uint64_t)(value)) : "memory")
#define DO(text) __asm__ volatile(text ::: "x0", "x1", "cc", "memory")
#define DO_WITH(text, value) \
    __asm__ volatile(text ::"r"((uint64_t)(value)) : "x0", "x1", "x30", "cc", "memory")
#define DEVICE(address) (*(volatile uint32_t*)(address))

enum { UART = 0x09000000, GICD = 0x08000000, GICC = 0x08010000, RAM = 0x40000000 };
enum {
    GICD_ISENABLER = GICD + 0x100,
    GICD_SGIR = GICD + 0xf00,
    GICC_PMR = GICC + 4,
    GICC_IAR = GICC + 0xc,
    GICC_EOIR = GICC + 0x10
};
enum { SCTLR_M = 1, SCTLR_A = 2 };
enum {
    BLOCK = 1,
    TABLE = 3,
    PAGE = 3,
    NORMAL = 1 << 2,
    OPEN_TO_EL0 = 1 << 6,
    INNER_SHAREABLE = 3 << 8,
    AF = 1 << 10,
    NG = 1 << 11
};

extern volatile unsigned interrupts_taken;

void run_at_el0(void (*function)(uint64_t), uint64_t argument);
/// Runs `function` on another core.
int64_t start_core(unsigned core, void (*function)(void));
void say(const char* text);
void show(const char* label, uint64_t value);
void open_gic(void);
/// Maps the lower half onto itself: devices for EL1, and RAM for EL1 and again, 1 GiB higher, for EL0.
void turn_mmu_on(uint64_t upper_half_controls);
enum { EL0_ALIAS = 1 << 30 };
