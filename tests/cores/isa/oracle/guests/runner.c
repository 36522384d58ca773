/* This program runs test cases under qemu-user. Its signal handler loads a case into the interrupted context
 * and returns into it. The trap that ends the case enters the handler again, with the results.
 *
 * The input is the code area, then for each case two patches, a context and the data area.
 * The output has, for each case, the signal that ended it, a context and the data area.
 *
 * An instruction set's header comes first, and gives the system calls and `struct context`. */

#include "layout.h"

enum { page_size = 4096, patches_per_case = 2, seconds_per_case = 2 };

static unsigned char background[oracle_code_size];
static unsigned char signal_stack[1 << 15] __attribute__((aligned(16)));
static struct oracle_patch patches[patches_per_case];
static int running;

/* Returns 0 at the end of the input. */
static int transfer(long call, long file, void* bytes, long size) {
    for (long done = 0; done < size;) {
        const long step = system_call(call, file, (long)bytes + done, size - done, 0, 0, 0);
        if (step <= 0) {
            return 0;
        }
        done += step;
    }
    return 1;
}

static int receive(void* bytes, long size) {
    return transfer(call_read, 0, bytes, size);
}

static void send(void* bytes, long size) {
    transfer(call_write, 1, bytes, size);
}

static void leave(long status) {
    system_call(call_exit, status, 0, 0, 0, 0, 0);
}

static void map(long address, long size, long rights) {
    const long start = address & -page_size;
    if (system_call(call_mmap, start, address + size - start, rights, map_private_anonymous_fixed, -1, 0) !=
        start) {
        leave(1);
    }
}

/* Bytes that fall outside the code area are dropped, since a jump there faults anyway. */
static void lay_patches(int undo) {
    volatile unsigned char* const code = (unsigned char*)oracle_code_address;
    for (int index = 0; index < patches_per_case; ++index) {
        const struct oracle_patch* patch = &patches[index];
        for (unsigned byte = 0; byte < patch->size; ++byte) {
            const unsigned offset = patch->address + byte - oracle_code_address;
            if (offset < oracle_code_size) {
                code[offset] = undo ? background[offset] : patch->bytes[byte];
            }
        }
    }
}

/* A case that loops is ended by SIGVTALRM. */
static void restart_watchdog(void) {
    enum { virtual_timer = 1 };
    static const long once[4] = {0, 0, seconds_per_case, 0};
    system_call(call_setitimer, virtual_timer, (long)once, 0, 0, 0, 0);
}

static void next_case(int signal, void* information, void* frame) {
    static struct context context;
    (void)information;
    if (running) {
        save_context(&context, frame);
        send(&signal, sizeof signal);
        send(&context, sizeof context);
        send((void*)oracle_data_address, oracle_data_size);
        lay_patches(1);
    }
    if (!receive(patches, sizeof patches)) {
        leave(0);
    }
    receive(&context, sizeof context);
    receive((void*)oracle_data_address, oracle_data_size);
    lay_patches(0);
    load_context(frame, &context);
    restart_watchdog();
    running = 1;
}

void _start(void) {
    enum { read_write = 3, read_write_execute = 7 };
    map(oracle_code_address, oracle_code_size, read_write_execute);
    map(oracle_data_address, oracle_data_size, read_write);
    receive(background, sizeof background);
    for (unsigned offset = 0; offset < oracle_code_size; ++offset) {
        ((volatile unsigned char*)oracle_code_address)[offset] = background[offset];
    }
    catch_signals(next_case, signal_stack, sizeof signal_stack);
    __builtin_trap();
}
