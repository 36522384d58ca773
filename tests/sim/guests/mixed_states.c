// Spends its time in an ARM function, a Thumb function, the C library and the kernel.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { turns = 1000000, system_calls = 2000, text_size = 4096, text_passes = 200 };

__attribute__((noinline, target("arm"))) void in_arm(unsigned count) {
    __asm__ volatile("1: subs %0, %0, #1\n bne 1b" : "+r"(count) : : "cc");
}

__attribute__((noinline, target("thumb"))) void in_thumb(unsigned count) {
    __asm__ volatile("1: subs %0, %0, #1\n bne 1b" : "+l"(count) : : "cc");
}

int main(void) {
    in_arm(3 * turns);
    in_thumb(turns);

    char* volatile text = calloc(text_size, 1);
    memset(text, 'x', text_size - 1);
    size_t length = 0;
    for (int pass = 0; pass < text_passes; ++pass) {
        length += strlen(text);
    }
    for (int call = 0; call < system_calls; ++call) {
        getppid();
    }
    printf("%zu\n", length);
    return 0;
}
