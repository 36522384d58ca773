// Asks for what is not modelled.

int main(void) {
    asm volatile("setend be");
}
