// Starts as an ELF file or a flat binary, or with HEADER as a zImage or an arm64 Image.

    .global _start, secondary_start, call_firmware

#ifdef __aarch64__

_start:
    b first_core
#ifdef HEADER
    .org 8
    .quad 0, 0x100000, 0  // text_offset, image_size, flags
    .org 0x38
    .ascii "ARM\x64"
    .org 0x40
#endif
first_core:
    ldr x4, =stacks + 0x1000
    mov sp, x4
    b run

secondary_start:
    ldr x4, =stacks + 0x2000
    mov sp, x4
    b run_secondary

call_firmware:
    CONDUIT #0
    ret

#else

    .arm
    .arch_extension sec
    .type call_firmware, %function

_start:
    b first_core
#ifdef HEADER
    .org 0x24
    .word 0x016f2818, 0, 0x100, 0x04030201  // magic, start, end, byte order
#endif
first_core:
    ldr sp, =stacks + 0x1000
    mov r0, r2
    b run

secondary_start:
    ldr sp, =stacks + 0x2000
    b run_secondary

call_firmware:
    CONDUIT #0
    bx lr

#endif

    .bss
    .balign 16
stacks:
    .space 0x2000
