// The start of a flat binary. The fuzzer appends sixteen register values and then code, which this runs at the highest
// level with the FPU on. Every exception returns to the next instruction.

.global _start
#ifdef __aarch64__

_start:
    adr x0, vectors
    msr vbar_el1, x0
    mov x0, #(3 << 20)  // CPACR_EL1.FPEN
    msr cpacr_el1, x0
    isb
    adr x30, values
.irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    ldr x\index, [x30], #8
.endr
    br x30

.balign 0x800
vectors:
.rept 16
    mrs x30, elr_el1
    add x30, x30, #4
    msr elr_el1, x30
    eret
.balign 0x80
.endr

#else

_start:
    adr r0, vectors
    mcr p15, 0, r0, c12, c0, 0  // VBAR
    mov r0, #(15 << 20)
    mcr p15, 0, r0, c1, c0, 2  // CPACR
    isb
    mov r0, #(1 << 30)
    vmsr fpexc, r0
    adr lr, values
.irp index, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 13, 13
    ldr r\index, [lr], #8
.endr
    bx lr

.balign 32
vectors:
.rept 8
    movs pc, lr
.endr

#endif
values:
