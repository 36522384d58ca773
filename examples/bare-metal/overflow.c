// A sampling profiler for a PandaBoard with no operating system. docs/learn/9-bare-metal.md builds and runs
// it.
//
//     counter 0 -> the PMU's line -> CTI -> GIC -> core -> handle_irq()

#include <stdint.h>

#define DEVICE(address) (*(volatile uint32_t*)(address))

#define UART_THR DEVICE(0x48020000)
#define UART_LSR DEVICE(0x48020014)

#define CTICONTROL DEVICE(0x54148000)
#define CTIINTACK DEVICE(0x54148010)
#define CTIINEN(trigger) DEVICE(0x54148020 + 4 * (trigger))
#define CTIOUTEN(trigger) DEVICE(0x541480a0 + 4 * (trigger))
#define CTILOCKACCESS DEVICE(0x54148fb0)

#define GICD_CTLR DEVICE(0x48241000)
#define GICD_ISENABLER(id) DEVICE(0x48241100 + 4 * ((id) / 32))
#define GICD_ITARGETSR(id) DEVICE(0x48241800 + 4 * ((id) / 4))
#define GICC_CTLR DEVICE(0x48240100)
#define GICC_PMR DEVICE(0x48240104)
#define GICC_IAR DEVICE(0x4824010c)
#define GICC_EOIR DEVICE(0x48240110)

// The PMU is not on the bus. Its registers are those of coprocessor 15.
#define PMCR "c9, c12, 0"
#define PMCNTENSET "c9, c12, 1"
#define PMOVSR "c9, c12, 3"
#define PMSELR "c9, c12, 5"
#define PMCCNTR "c9, c13, 0"
#define PMXEVTYPER "c9, c13, 1"
#define PMXEVCNTR "c9, c13, 2"
#define PMINTENSET "c9, c14, 1"
#define READ(name, variable) __asm__ volatile("mrc p15, 0, %0, " name : "=r"(variable))
#define WRITE(name, value) __asm__ volatile("mcr p15, 0, %0, " name "\n isb" : : "r"(value))

#define CYCLE_COUNTER (1U << 31)
#define COUNTER_0 (1U << 0)
#define CTI_KEY 0xc5acce55

enum { enable = 1, uart_ready = 1 << 5, any_priority = 0xff, cpu_0 = 1, cycles_event = 0x11 };
// How the chip is wired.
enum { pmu_trigger = 1, irq_trigger = 6, cti_interrupt = 33 };
// What we choose.
enum { channel = 2, period = 1000000, turns = 5500000, most_samples = 16 };

static volatile struct {
    uint32_t pc, late;
} samples[most_samples];
static volatile uint32_t interrupts;

static void set_up_gic(void) {
    GICD_ITARGETSR(cti_interrupt) = cpu_0 << 8 * (cti_interrupt % 4);
    GICD_ISENABLER(cti_interrupt) = 1U << cti_interrupt % 32;
    GICD_CTLR = enable;
    GICC_PMR = any_priority;
    GICC_CTLR = enable;
}

static void set_up_cti(void) {
    CTILOCKACCESS = CTI_KEY;
    CTIINEN(pmu_trigger) = 1U << channel;
    CTIOUTEN(irq_trigger) = 1U << channel;
    CTICONTROL = enable;
}

static void set_up_pmu(void) {
    WRITE(PMSELR, 0);
    WRITE(PMXEVTYPER, cycles_event);
    WRITE(PMXEVCNTR, -period);
    WRITE(PMINTENSET, COUNTER_0);
    WRITE(PMCNTENSET, COUNTER_0 | CYCLE_COUNTER);
    WRITE(PMCR, enable);
}

void handle_irq(uint32_t pc) {
    // The counter went on from 0, so it tells how long ago it overflowed.
    uint32_t late;
    READ(PMXEVCNTR, late);
    const uint32_t id = GICC_IAR;
    if (id != cti_interrupt) {
        return;
    }
    WRITE(PMXEVCNTR, late - period);
    WRITE(PMOVSR, COUNTER_0);
    CTIINTACK = 1U << irq_trigger;
    GICC_EOIR = id;

    if (interrupts < most_samples) {
        samples[interrupts].pc = pc;
        samples[interrupts].late = late;
    }
    ++interrupts;
}

static void put(char letter) {
    while ((UART_LSR & uart_ready) == 0) {
    }
    UART_THR = letter;
}

// A Cortex-A9 cannot divide. With a constant base, the compiler multiplies instead.
__attribute__((always_inline)) static void print(uint32_t number, uint32_t base, const char* text) {
    char digits[32];
    int count = 0;
    do {
        digits[count++] = "0123456789abcdef"[number % base];
        number /= base;
    } while (number != 0);
    while (count > 0) {
        put(digits[--count]);
    }
    while (*text != '\0') {
        put(*text++);
    }
}

__attribute__((noinline)) void work(uint32_t left) {
    __asm__ volatile("1: subs %0, %0, #1\n bne 1b" : "+r"(left) : : "cc");
}

int main(void) {
    set_up_gic();
    set_up_cti();
    set_up_pmu();
    __asm__ volatile("cpsie i");
    work(turns);
    __asm__ volatile("cpsid i");

    uint32_t cycles;
    READ(PMCCNTR, cycles);
    for (uint32_t index = 0; index < interrupts && index < most_samples; ++index) {
        print(samples[index].pc, 16, " was sampled ");
        print(samples[index].late, 10, " cycles after the overflow\n");
    }
    print(interrupts, 10, " interrupts in ");
    print(cycles, 10, " cycles\n");
    return 0;
}
