/* Ends while its child is still at work. The argument says what the child goes on to do. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
    (void)argc;
    if (fork() != 0) {
        return 3;
    }
    usleep(100000);
    if (strcmp(argv[1], "write") == 0) {
        FILE* file = fopen("lines", "w");
        for (int line = 0; line < 2000; ++line) {
            fprintf(file, "%d\n", line);
        }
        /* Its own child outlives it in turn. */
        fflush(file);
        if (fork() == 0) {
            sleep(5);
            fputs("end\n", file);
        }
    } else if (strcmp(argv[1], "sleep") == 0) {
        sleep(60);
        puts("woke");
    } else if (strcmp(argv[1], "pause") == 0) {
        pause();
    } else if (strcmp(argv[1], "reserve") == 0) {
        posix_fallocate(creat("big", 0600), 0, 1 << 24);
    }
    return 0;
}
