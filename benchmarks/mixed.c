// Code that cannot be fast-forwarded. `mixed NAME` runs one kernel and prints its checksum.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t random_state = 1;

static uint32_t next_random(void) {
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    random_state ^= random_state << 5;
    return random_state;
}

static int compare(const void* left, const void* right) {
    const uint32_t a = *(const uint32_t*)left;
    const uint32_t b = *(const uint32_t*)right;
    return (a > b) - (a < b);
}

static uint32_t sort(void) {
    enum { count = 50000, rounds = 12 };
    static uint32_t values[count];
    uint32_t checksum = 0;
    for (int round = 0; round < rounds; ++round) {
        for (int index = 0; index < count; ++index) {
            values[index] = next_random();
        }
        qsort(values, count, sizeof values[0], compare);
        checksum += values[count / 2];
    }
    return checksum;
}

static uint32_t hash(void) {
    enum { size = 16384, rounds = 2500, fnv_prime = 16777619 };
    static uint8_t bytes[size];
    uint32_t checksum = 0;
    for (int round = 0; round < rounds; ++round) {
        for (int index = 0; index < size; ++index) {
            checksum = (checksum ^ bytes[index]) * fnv_prime + 1;
        }
        bytes[next_random() % size] = (uint8_t)checksum;
    }
    return checksum;
}

static uint32_t format(void) {
    enum { rounds = 100000 };
    char text[64];
    uint32_t checksum = 0;
    for (int round = 0; round < rounds; ++round) {
        snprintf(text, sizeof text, "%u %x %s", next_random(), next_random(), "text");
        checksum += (uint32_t)strtoul(text, NULL, 10);
    }
    return checksum;
}

int main(int argc, char** argv) {
    const struct {
        const char* name;
        uint32_t (*run)(void);
    } kernels[] = {{"sort", sort}, {"hash", hash}, {"format", format}};
    for (size_t index = 0; argc == 2 && index < sizeof kernels / sizeof kernels[0]; ++index) {
        if (strcmp(argv[1], kernels[index].name) == 0) {
            printf("%08x\n", kernels[index].run());
            return 0;
        }
    }
    fputs("usage: mixed sort|hash|format\n", stderr);
    return 2;
}
