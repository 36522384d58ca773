// What C cannot say: the exception vectors, a stack for each mode, and the call that switches the board off.

#define MODE_IRQ 0x12
#define MODE_SVC 0x13
#define PSCI_SYSTEM_OFF 0x84000008

    .arch_extension sec
    .global _start
    .balign 32
_start:
    b reset
    b .                             // undefined instruction
    b .                             // supervisor call
    b .                             // prefetch abort
    b .                             // data abort
    b .                             // not used
    b irq
    b .                             // FIQ

reset:
    ldr r0, =_start
    mcr p15, 0, r0, c12, c0, 0      // VBAR: the vectors are here
    cps #MODE_IRQ
    ldr sp, =irq_stack_top
    cps #MODE_SVC
    ldr sp, =stack_top
    bl main
    ldr r0, =PSCI_SYSTEM_OFF
    smc #0

irq:
    sub lr, lr, #4                  // the instruction that has yet to run
    push {r0-r3, r12, lr}
    mov r0, lr
    bl handle_irq
    ldm sp!, {r0-r3, r12, pc}^      // back to it, in its own mode

    .bss
    .balign 8
    .space 1024
irq_stack_top:
    .space 1024
stack_top:
