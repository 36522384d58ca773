/* What any C program does: start-up, stdio, malloc, floating point and an exit status. */
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "show.h"

static __thread int per_thread = 41;

static int compare(const void* left, const void* right) {
    return *(const int*)left - *(const int*)right;
}

static void say_goodbye(void) {
    puts("goodbye");
}

static void use_the_heap(void) {
    enum { count = 20000 };
    int* numbers = NULL;
    for (int index = 0; index < count; ++index) {
        numbers = realloc(numbers, (index + 1) * sizeof(int));
        numbers[index] = index * 7919 % 10007;
    }
    qsort(numbers, count, sizeof(int), compare);
    SHOW(numbers[count / 3]);
    char* large = calloc(1, 5 << 20);
    memset(large + 1000, 'x', 70001);
    large = realloc(large, 50 << 20);
    SHOW(strlen(large + 1000));
    SHOW(strrchr(large + 1003, 'x') - large);
    free(large);
    free(numbers);
}

int main(int argc, char** argv) {
    atexit(say_goodbye);
    for (int index = 1; index < argc; ++index) {
        printf("argument [%s]\n", argv[index]);
    }
    char word[32];
    double number = 0;
    while (scanf("%31s %lf", word, &number) == 2) {
        printf("%-8s %.12g %a %e\n", word, sqrt(number), sin(number), pow(number, 1.7));
    }
    fprintf(stderr, "to standard error\n");
    use_the_heap();
    SHOW(++per_thread);
    SHOW(getauxval(AT_PAGESZ));
    SHOW(sysconf(_SC_CLK_TCK));
    SHOW(sysconf(_SC_NPROCESSORS_ONLN) >= 1);
    SHOW(sysconf(_SC_PHYS_PAGES) > 1000);
    SHOW(isatty(STDOUT_FILENO));
    SHOW(syscall(9999));

    struct utsname names;
    uname(&names);
    printf("%s %s\n", names.sysname, names.machine);
    const time_t moment = 1327000000;
    strftime(word, sizeof(word), "%F %T", gmtime(&moment));
    puts(word);

    jmp_buf place;
    if (setjmp(place) == 0) {
        longjmp(place, 1);
    }
    return 3;
}
