// Makes the system calls that its arguments spell, in steps of seven words. A word is one of:
//
//     nHEX   that number                         sTEXT  a pointer to that text
//     pHEX   a pointer that far into a pool      h      a signal handler
//     rHEX   the result of an earlier step
//
// A step that starts with a number makes that call with the other six. One that starts with a pointer stores
// them there.

#include "../../../workloads/runtime/runtime.h"

enum { arguments_per_call = 6, kept_results = 16, page_size = 4096, alarm_microseconds = 1000 };

static _Alignas(page_size) char pool[2 * page_size];

static long call_with_six(long number, const long* arguments) {
#if defined(__mips__)
    register long result __asm__("$2") = number;
    register long a0 __asm__("$4") = arguments[0], a1 __asm__("$5") = arguments[1],
                     a2 __asm__("$6") = arguments[2], a3 __asm__("$7") = arguments[3],
                     a4 __asm__("$8") = arguments[4], a5 __asm__("$9") = arguments[5];
    // o32 takes the last two from the stack, and n64 from their registers.
    __asm__ volatile(
        ADD_IMMEDIATE " $sp, $sp, -32\n sw $8, 16($sp)\n sw $9, 20($sp)\n syscall\n " ADD_IMMEDIATE
                      " $sp, $sp, 32"
        : "+r"(result), "+r"(a3), "+r"(a4), "+r"(a5)
        : "r"(a0), "r"(a1), "r"(a2)
        : "$1", "$3", "$10", "$11", "$12", "$13", "$14", "$15", "$24", "$25", "hi", "lo", "memory");
#else
#if defined(__aarch64__)
#define REGISTER(index) __asm__("x" #index)
    register long selector REGISTER(8) = number;
#else
#define REGISTER(index) __asm__("r" #index)
    register long selector REGISTER(7) = number;
#endif
    register long result REGISTER(0) = arguments[0], a1 REGISTER(1) = arguments[1],
                         a2 REGISTER(2) = arguments[2], a3 REGISTER(3) = arguments[3],
                         a4 REGISTER(4) = arguments[4], a5 REGISTER(5) = arguments[5];
    __asm__ volatile("svc 0"
                     : "+r"(result)
                     : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(selector)
                     : "memory");
#endif
    return result;
}

/// The alarm ends a call that would wait for ever.
static void keep_waking(int signal) {
    (void)signal;
    set_alarm(alarm_microseconds, keep_waking);
}

static long value_of(const char* word, const long* results) {
    unsigned long number = 0;
    for (const char* digit = word + 1; *digit != '\0'; ++digit) {
        number = number * 16 + (unsigned long)(*digit <= '9' ? *digit - '0' : *digit - 'a' + 10);
    }
    switch (*word) {
    case 'p':
        return (long)pool + (long)number;
    case 'r':
        return results[number];
    case 's':
        return (long)(word + 1);
    case 'h':
        return (long)keep_waking;
    default:
        return (long)number;
    }
}

int workload_main(int argc, char** argv) {
    static long results[kept_results];
    unsigned step = 0;
    keep_waking(0);
    for (char** words = argv + 1; words + arguments_per_call < argv + argc; words += 1 + arguments_per_call) {
        long arguments[arguments_per_call];
        const long first = value_of(words[0], results);
        long* const values = *words[0] == 'p' ? (long*)first : arguments;
        for (int index = 0; index < arguments_per_call; ++index) {
            values[index] = value_of(words[1 + index], results);
        }
        if (values == arguments) {
            results[step++ % kept_results] = call_with_six(first, arguments);
        }
    }
    return 0;
}
