// Figures that depend on where in the kernel's work perf starts, stops or adjusts a task's events.

#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "kernel_costs.h"

// The tick unthrottles an event, and stamps a record, at the point where it would adjust a period. Ticks
// are due at multiples of their period.
void measure_tick_delay(void) {
    enum { ticks = 50, too_short_a_period = 8000 };
    const int64_t period = 1000000000 / machine.hz;
    const struct Recording recording = start_recording((struct perf_event_attr){
        .sample_period = too_short_a_period, .use_clockid = 1, .clockid = CLOCK_MONOTONIC});
    spin_for((ticks + 2) * period);
    ioctl(recording.event, PERF_EVENT_IOC_DISABLE, 0);
    uint64_t times[ticks];
    checked(find_records(&recording, PERF_RECORD_UNTHROTTLE, times, ticks) - ticks, "too few throttles");
    double sum = 0;
    for (int index = 0; index < ticks; ++index) {
        sum += times[index] % period;
    }
    print_figure("tick", "until-perf", sum / ticks * machine.cpu_mhz / 1000);
    end_recording(&recording);
}

// An overflow is lost if it comes between the scheduler's masking of interrupts and the switch.
void measure_sampled_switches(void) {
    // One period may fall in step with the round trip, so there are many.
    enum { periods = 20, round_trips = 250, first_period = 100003, period_step = 1009 };
    start_partner();
    double cycles = 0;
    long due = 0;
    long delivered = 0;
    for (long period = first_period; period < first_period + periods * period_step; period += period_step) {
        const struct Recording recording = start_recording((struct perf_event_attr){.sample_period = period});
        ping_pong(round_trips);
        ioctl(recording.event, PERF_EVENT_IOC_DISABLE, 0);
        const uint64_t count = read_count(recording.event);
        cycles += count;
        due += count / period;
        delivered += find_records(&recording, PERF_RECORD_SAMPLE, NULL, 0);
        end_recording(&recording);
    }
    print_figure("sampled-ping-pong", "counted", cycles / (periods * round_trips));
    print_figure("sampled-ping-pong", "percent-delivered", 100.0 * delivered / due);
    end_partner();
}

void measure_counted_naps(void) {
    enum { naps = 20 };
    const int event = open_event((struct perf_event_attr){0}, -1, -1);
    nap(naps);
    print_figure("nap", "in-task", (double)read_count(event) / naps);
    close(event);
}

void measure_frequency(long frequency, long seconds, long runs) {
    for (long run = 0; run < runs; ++run) {
        // Each run starts at another point between two ticks.
        spin_for(1000000000 / machine.hz * run / runs);
        const struct Recording recording =
            start_recording((struct perf_event_attr){.freq = 1, .sample_freq = frequency, .disabled = 1});
        ioctl(recording.event, PERF_EVENT_IOC_ENABLE, 0);
        spin_for(seconds * INT64_C(1000000000));
        ioctl(recording.event, PERF_EVENT_IOC_DISABLE, 0);
        printf("samples %ld %ld\n", frequency, find_records(&recording, PERF_RECORD_SAMPLE, NULL, 0));
        end_recording(&recording);
    }
}
