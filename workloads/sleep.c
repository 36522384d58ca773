// The argument is a time as sleep(1) takes it. It is parsed without division, for which the runtime has no
// library.

#include "runtime/runtime.h"

enum { nanoseconds_per_second = 1000000000, most_seconds = INT32_MAX };

struct time {
    long seconds, nanoseconds;
};

static int is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

/// Returns the seconds in the unit that `suffix` names, or 0 if it names none.
static uint32_t seconds_in(const char* suffix) {
    static const struct {
        char letter;
        uint32_t seconds;
    } units[] = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}};
    for (unsigned unit = 0; unit < sizeof units / sizeof units[0]; ++unit) {
        if (suffix[0] == units[unit].letter && suffix[1] == '\0') {
            return units[unit].seconds;
        }
    }
    return suffix[0] == '\0';
}

/// Returns whether the text is a time.
static int parse_time(const char* text, struct time* time) {
    static const uint32_t places[] = {100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1};
    const int has_digit = is_digit(text[0]) || (text[0] == '.' && is_digit(text[1]));
    uint64_t seconds = 0;
    uint64_t nanoseconds = 0;
    for (; is_digit(*text) && seconds <= most_seconds; ++text) {
        seconds = seconds * 10 + (uint32_t)(*text - '0');
    }
    if (*text == '.') {
        for (unsigned place = 0; is_digit(*++text); ++place) {
            nanoseconds +=
                place < sizeof places / sizeof places[0] ? places[place] * (uint32_t)(*text - '0') : 0;
        }
    }
    const uint32_t unit = seconds_in(text);
    seconds *= unit;
    for (nanoseconds *= unit; nanoseconds >= nanoseconds_per_second; nanoseconds -= nanoseconds_per_second) {
        // The barrier keeps the compiler from turning this loop into a division.
        __asm__("" : "+r"(seconds));
        ++seconds;
    }
    time->seconds = (long)seconds;
    time->nanoseconds = (long)nanoseconds;
    return has_digit && unit != 0 && seconds <= most_seconds;
}

int workload_main(int argc, char** argv) {
    static const char usage[] = "usage: sleep SECONDS\n";
    enum { standard_error = 2, usage_status = 2 };
    struct time time;
    if (argc != 2 || !parse_time(argv[1], &time)) {
        system_call(SYS_write, standard_error, (long)usage, sizeof usage - 1, 0);
        return usage_status;
    }
    system_call(SYS_nanosleep, (long)&time, 0, 0, 0);
    return 0;
}
