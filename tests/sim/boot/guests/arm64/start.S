// The start of each core, the vectors, and the way to EL0 and back.

#define RAM 0x40000000
#define STACK_BYTES 0x4000
#define FRAME_BYTES (32 * 8)

    .text
    .global _start, start_secondary, run_at_el0, leave_el0
_start:
    adr x0, main
start_secondary:
    mrs x1, mpidr_el1
    and x1, x1, #3
    add x1, x1, #1
    ldr x2, =stacks
    mov x3, #STACK_BYTES
    madd x2, x1, x3, x2
    mov sp, x2
    adr x1, vectors
    msr vbar_el1, x1
    isb
    blr x0
    ldr x0, =0x84000008  // SYSTEM_OFF
    hvc #0

// x0 is the function. Its stack and its way back are in the same alias of RAM as itself. When it returns, the
// handler of the SVC goes to leave_el0.
run_at_el0:
    stp x29, x30, [sp, #-16]!
    msr elr_el1, x0
    and x2, x0, #~(RAM - 1)
    mov x0, #RAM
    sub x2, x2, x0
    mov x0, x1
    mov x1, #0x3c0
    msr spsr_el1, x1
    adr x30, 1f
    ldr x1, =stacks + 5 * STACK_BYTES
    add x30, x30, x2
    add x1, x1, x2
    msr sp_el0, x1
    eret
1:  svc #0xffff
leave_el0:
    ldp x29, x30, [sp], #16
    ret

.macro each_pair transfer
    .set place, 0
    .irp pair, "x2, x3", "x4, x5", "x6, x7", "x8, x9", "x10, x11", "x12, x13", "x14, x15", "x16, x17", "x18, x30"
    .set place, place + 16
    \transfer \pair, [sp, #place]
    .endr
.endm

    .balign 2048
vectors:
    .set offset, 0
    .rept 16
    .balign 128
    stp x0, x1, [sp, #-FRAME_BYTES]!
    mov x0, #offset
    b handle
    .set offset, offset + 128
    .endr
handle:
    each_pair stp
    mov x1, x30
    bl take_exception
    each_pair ldp
    ldp x0, x1, [sp], #FRAME_BYTES
    eret

    .bss
    .balign 16
stacks:
    .space 5 * STACK_BYTES
