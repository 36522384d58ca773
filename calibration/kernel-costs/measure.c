// The counts are of everything on CPU 0, as the Cortex-A9 cannot count the kernel alone. A loop that only
// waits for interrupts is taken off them.

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel_costs.h"

// Of a core's six event counters, one is left for the experiment. Cycles have a counter of their own.
enum { events_in_a_pass = 5, group_size = 1 + events_in_a_pass, most_times = 2000, short_spin = 60000 };
enum { settling_microseconds = 100000 };

struct Counts {
    uint64_t size;
    uint64_t values[group_size];
};

static struct Counts read_group(int leader) {
    struct Counts counts = {0};
    checked(read(leader, &counts, sizeof counts), "read");
    return counts;
}

static double cycles_in(double duration) {
    return duration * machine.cpu_mhz / 1000;
}

static double interrupt_interval(const struct Experiment* experiment) {
    return 1e9 / (experiment->interrupts_per_second != 0 ? experiment->interrupts_per_second : machine.hz);
}

/// The least of several tries is that of a spin which no interrupt met.
static struct Counts count_quiet_spin(int leader, long turns) {
    struct Counts least;
    memset(&least, 0xff, sizeof least);
    for (int try = 0; try < 4; ++try) {
        const struct Counts before = read_group(leader);
        spin(turns);
        const struct Counts after = read_group(leader);
        for (int index = 0; index < group_size; ++index) {
            const uint64_t count = after.values[index] - before.values[index];
            least.values[index] = count < least.values[index] ? count : least.values[index];
        }
    }
    return least;
}

/// The loop repeats itself every few turns, so rounding takes out the noise of reading.
static void count_one_turn(int leader, double* per_turn) {
    enum { common_denominator = 12 };
    const struct Counts once = count_quiet_spin(leader, short_spin);
    const struct Counts twice = count_quiet_spin(leader, 2 * short_spin);
    for (int index = 0; index < group_size; ++index) {
        const double extra = (int64_t)(twice.values[index] - once.values[index]);
        per_turn[index] = round(extra * common_denominator / short_spin) / common_denominator;
    }
}

static void call_if_given(void (*step)(void)) {
    if (step != NULL) {
        step();
    }
}

static int compare_times(const void* one, const void* other) {
    return *(const int*)one - *(const int*)other;
}

/// Prints the median of the times that single runs took, and the range of the middle 80% of them.
static void measure_spread(const struct Experiment* experiment, double cycles_per_turn) {
    enum { least_interrupt_cycles = 800 };
    static int times[most_times];
    // A spin is shorter than the interval, so that it meets one interrupt or none.
    const long turns = 0.8 * cycles_in(interrupt_interval(experiment)) / cycles_per_turn;
    for (long index = 0; index < experiment->times; ++index) {
        const int64_t start = nanoseconds();
        if (experiment->repeat != NULL) {
            experiment->repeat(1);
        } else {
            spin(turns);
        }
        times[index] = cycles_in(nanoseconds() - start);
    }
    qsort(times, experiment->times, sizeof *times, compare_times);
    long first = 0;
    while (experiment->repeat == NULL && first + 1 < experiment->times &&
           times[first] < times[0] + least_interrupt_cycles) {
        ++first;
    }
    const int quiet = experiment->repeat == NULL ? times[0] : 0;
    print_figure(experiment->name, "median", times[(first + experiment->times) / 2] - quiet);
    const long tenth = (experiment->times - first) / 10;
    print_figure(experiment->name, "spread", times[experiment->times - 1 - tenth] - times[first + tenth]);
}

/// The pass with no events of its own gives the times.
static void count_pass(const struct Experiment* experiment, char** events, int event_count) {
    int group[group_size];
    group[0] = open_event((struct perf_event_attr){.read_format = PERF_FORMAT_GROUP}, 0, -1);
    for (int index = 0; index < event_count; ++index) {
        const uint64_t code = strtoul(strchr(events[index], '=') + 1, NULL, 0);
        group[1 + index] =
            open_event((struct perf_event_attr){.type = PERF_TYPE_RAW, .config = code}, 0, group[0]);
    }
    double per_turn[group_size];
    count_one_turn(group[0], per_turn);
    const int spins = experiment->repeat == NULL;
    void (*const work)(long) = spins ? spin : experiment->repeat;
    const double interval = interrupt_interval(experiment);
    const long size = experiment->times * (spins ? cycles_in(interval) / per_turn[0] : 1);
    const double turns = spins ? size : 0;

    call_if_given(experiment->prepare);
    // The kernel frees what the last pass used a while later, and that work is not to be counted.
    usleep(settling_microseconds);
    work(size / 10);
    const struct Counts before = read_group(group[0]);
    const int64_t start = nanoseconds();
    work(size);
    const double elapsed = nanoseconds() - start;
    const struct Counts after = read_group(group[0]);

    const double runs = spins ? round(elapsed / interval) : experiment->times;
    for (int index = event_count == 0 ? 0 : 1; index <= event_count; ++index) {
        const double count = after.values[index] - before.values[index] - turns * per_turn[index];
        char* name =
            index == 0 ? strdup("counted") : strndup(events[index - 1], strcspn(events[index - 1], "="));
        print_figure(experiment->name, name, count / runs);
        free(name);
    }
    if (event_count == 0) {
        print_figure(experiment->name, "cycles", (cycles_in(elapsed) - turns * per_turn[0]) / runs);
        measure_spread(experiment, per_turn[0]);
    }
    call_if_given(experiment->finish);
    for (int index = event_count; index >= 0; --index) {
        close(group[index]);
    }
}

void measure(const struct Experiment* experiment, char** events, int event_count) {
    count_pass(experiment, NULL, 0);
    for (int first = 0; first < event_count; first += events_in_a_pass) {
        const int left = event_count - first;
        count_pass(experiment, events + first, left < events_in_a_pass ? left : events_in_a_pass);
    }
}
