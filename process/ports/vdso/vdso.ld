/* The vDSO is one read-only segment. Its code must stay in the first page, from which it finds its data. */
SECTIONS {
    . = SIZEOF_HEADERS;
    .note : { *(.note.*) } :text :note
    .hash : { *(.hash) } :text
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .gnu.version : { *(.gnu.version) }
    .gnu.version_d : { *(.gnu.version_d) }
    .dynamic : { *(.dynamic) } :text :dynamic
    .eh_frame_hdr : { *(.eh_frame_hdr) } :text :unwind
    .eh_frame : { *(.eh_frame) } :text

    /* A signal handler returns to this offset, which is vdso_return_offset in process/tasks/vdso.hpp. */
    . = 0x800;
    .text : { *(.signal_return) *(.text .text.*) }
    ASSERT(. <= 0x1000, "the vDSO's code has outgrown its page")
    .rodata : { *(.rodata .rodata.* .got) }

    /DISCARD/ : { *(.data .bss .comment .pdr .reginfo .mdebug.* .MIPS.* .ARM.exidx*) }
}

PHDRS {
    text PT_LOAD FILEHDR PHDRS FLAGS(5);
    dynamic PT_DYNAMIC FLAGS(4);
    note PT_NOTE FLAGS(4);
    unwind PT_GNU_EH_FRAME;
}

/* C libraries look the functions up by these names and versions, which vdso(7) lists. */
VERSION {
    LINUX_2.6 { global: __vdso_*; local: *; };
    LINUX_2.6.39 { global: __kernel_*; };
}
