// Does everything that cannot be done twice.

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void must(int succeeded) {
    if (!succeeded) {
        exit(1);
    }
}

static void put(const char* path, const char* mode, const char* text) {
    FILE* file = fopen(path, mode);
    must(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0);
}

int main(void) {
    long from_input = 0;
    long from_file = 0;
    FILE* consumed = fopen("consumed", "r");
    must(scanf("%ld", &from_input) == 1);
    must(consumed != NULL && fscanf(consumed, "%ld", &from_file) == 1 && unlink("consumed") == 0);
    put("log", "a", "ran\n");
    must(mkdir(".", 0777) != 0);
    must(mkdir("made", 0777) == 0);
    put("made/draft", "wx", "done\n");
    must(rename("made/draft", "made/result") == 0 && access("made/result", R_OK) == 0);

    for (long turn = from_input + from_file; turn > 0; --turn) {
        __asm__ volatile("");
    }
    printf("%ld turns\n", from_input + from_file);
    return 0;
}
