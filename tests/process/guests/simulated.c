/* What a guest sees of time, chance and its surroundings, where pmusim and qemu differ by design. */
#include <fcntl.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "show.h"

int main(void) {
    struct timespec time;
    sleep(3600);
    clock_gettime(CLOCK_MONOTONIC, &time);
    SHOW(time.tv_sec);
    SHOW(clock() < CLOCKS_PER_SEC / 10);

    int open_descriptors = 0;
    for (int number = 0; number < 100; ++number) {
        open_descriptors += fcntl(number, F_GETFD) >= 0;
    }
    SHOW(open_descriptors);
    struct stat status;
    SHOW(stat("/dev/fd/3", &status));
    SHOW(kill(getppid(), 0));
    char program[4096] = "";
    readlink("/proc/self/exe", program, sizeof(program) - 1);
    puts(strrchr(program, '/'));

    unsigned chance[2];
    getrandom(&chance[0], sizeof(unsigned), 0);
    read(open("/dev/urandom", O_RDONLY), &chance[1], sizeof(unsigned));
    fprintf(stderr, "%x %x %x at %ld\n", chance[0], chance[1], *(unsigned*)getauxval(AT_RANDOM),
            time.tv_nsec);

    /* Neither may affect the simulator's own outputs. */
    close(STDERR_FILENO);
    return chdir("/");
}
