/* The runner and the harness share this layout. Both areas lie in a bare core's RAM. */
#pragma once

enum {
    /* Sequences start near the middle of the code area, so that literals on both sides are in reach. */
    oracle_code_address = 0x02000000,
    oracle_code_size = 0x4000,
    /* The data area straddles two pages. */
    oracle_data_address = 0x02100f00,
    oracle_data_size = 0x200,
    oracle_patch_capacity = 120,
};

/* A patch holds bytes that are laid over the code area for one case. */
struct oracle_patch {
    unsigned address;
    unsigned size;
    unsigned char bytes[oracle_patch_capacity];
};
