@ The start, the vectors and the end of the guests in this folder, which are for the Versatile Express.

    .syntax unified
    .arch_extension sec
    .arm

    .text
    .global _start
_start:
    ldr     sp, =stack_top
    ldr     r0, =arm_vectors
    mcr     p15, 0, r0, c12, c0, 0
    bl      main
    @ PSCI's SYSTEM_OFF. Under QEMU that is undefined, and the board's own controller does it.
    adr     r0, 1f
    mov     r1, #0xd3
    bl      attempt
    ldr     r0, =0x100000a4
    ldr     r1, =0xc0800000
    str     r1, [r0]
    b       .
1:  ldr     r0, =0x84000008
    smc     #0

@ attempt(entry, psr, r0, r1) runs code until it takes an exception, and leaves what happened in `outcome`.
    .global attempt
attempt:
    push    {r4-r12, lr}
    ldr     r12, =saved_sp
    str     sp, [r12]
    msr     spsr_fsxc, r1
    mov     lr, r0
    mov     r0, r2
    mov     r1, r3
    mov     r2, #0
    mov     r3, #0
    movs    pc, lr

    .irp    number, 0, 1, 2, 3, 4, 5, 6, 7
vector_\number:
    ldr     sp, =outcome
    stmia   sp!, {r0-r3, lr}
    mov     r0, #\number
    b       record
    .endr
record:
    mrs     r1, spsr
    mrs     r2, cpsr
    stmia   sp, {r0-r2}
    msr     cpsr_xc, #0xd3
    ldr     sp, =saved_sp
    ldr     sp, [sp]
    pop     {r4-r12, pc}
    .ltorg

    .balign 4096
    .global arm_vectors, thumb_vectors
arm_vectors:
    .irp    number, 0, 1, 2, 3, 4, 5, 6, 7
    ldr     pc, =vector_\number
    .endr
    .thumb
thumb_vectors:
    .irp    number, 0, 1, 2, 3, 4, 5, 6, 7
    ldr.w   pc, =vector_\number
    .endr
    .ltorg

    .bss
    .balign 8
    .global outcome
outcome:
    .space  32
saved_sp:
    .space  4096
stack_top:
