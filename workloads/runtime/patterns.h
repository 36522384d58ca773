// The access and branch patterns that several workloads share.
#pragma once

#include "runtime.h"

enum { most_kib = 64 * kib };

/// As far apart as the longest cache line, so that each step of a chase is a line of its own.
struct node {
    _Alignas(128) struct node* next;
};

/// Links the nodes into one ring, in random order (Sattolo's shuffle).
static inline void link_at_random(struct node* nodes, uint32_t count) {
    uint32_t state = 1;
    for (uint32_t index = 0; index < count; ++index) {
        nodes[index].next = &nodes[index];
    }
    for (uint32_t index = count - 1; index > 0; --index) {
        struct node* other = &nodes[(uint64_t)next_random(&state) * index >> 32];
        struct node* next = nodes[index].next;
        nodes[index].next = other->next;
        other->next = next;
    }
}

static inline void chase(const struct node* node, unsigned long steps) {
    for (; steps > 0; --steps) {
        node = node->next;
    }
    keep((unsigned long)node);
}

/// Branches on a random bit, unless `mask` hides it. The instructions are the same either way.
static inline void branch_on_bits(unsigned long turns, uint32_t mask) {
    uint32_t state = 1;
    __asm__("" : "+r"(mask));
    for (; turns > 0; --turns) {
        // The hint keeps the body in line, so that a turn has two branches on every instruction set.
        if (__builtin_expect((next_random(&state) & mask) != 0, 1)) {
            // Too long for the compiler to make conditional instructions of.
            __asm__ volatile("nop\n nop\n nop\n nop\n nop\n nop\n nop\n nop");
        }
    }
}
