/* A program with no C library: its status is 40 plus a word of data, a word of zeros and its argument count.
 */
int data = 2;
int zeros[5000];

__attribute__((used)) void finish(const int* stack) {
    register int status __asm__("r0") = 40 + data + zeros[0] + zeros[4999] + stack[0];
    __asm__ volatile("mov r7, #1; svc #0" ::"r"(status));
}

__attribute__((naked)) void _start(void) {
    __asm__("mov r0, sp; b finish");
}
