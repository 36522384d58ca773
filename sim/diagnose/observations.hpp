#pragma once

// Observations are what the files from a real board show. The readers fill them in and judge nothing; the
// rules judge them. Every string may come from the input, so whatever prints one must escape it.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/diagnose/recording.hpp"

namespace pmusim::diagnose {

using CpuSet = std::set<unsigned>;

/// This is one row of `perf stat` or `simpleperf stat`.
struct Count {
    enum class Status : u8 { counted, not_counted, not_supported };

    /// This is the name as perf printed it, such as "armv8_cortex_a72/cycles/u".
    std::string name;
    /// These are its parts: "armv8_cortex_a72" (or empty), "cycles" and "u" (or empty).
    std::string pmu;
    std::string event;
    std::string modifiers;
    Status status = Status::counted;
    /// The value is as printed, so scaled up for multiplexing. cpu-clock and task-clock are in milliseconds.
    double value = 0;
    /// This is the fraction of its enabled time for which the event had a counter, if perf printed one.
    std::optional<double> running_share;
    /// This is the column that -A, --per-core and their like put in front, such as "CPU3" or "S0-C1".
    std::string place;
    /// This is set if `place` names one CPU.
    std::optional<unsigned> cpu;
    /// This is the column of -I, in seconds.
    std::optional<double> interval_end;
};

/// This is the output of one `perf stat`.
struct StatRun {
    /// This is what "Performance counter stats for '...'" names, if anything.
    std::string target;
    /// This is true under -a or -C.
    bool is_system_wide = false;
    std::vector<Count> counts;
    std::optional<double> elapsed_seconds;
    std::optional<double> user_seconds;
    std::optional<double> system_seconds;
};

/// This is a line from perf or from the kernel that a reader knows.
struct Message {
    enum class Kind : u8 {
        // perf, or simpleperf, prints these.
        /// An example is "Access to performance monitoring and observability operations is limited".
        not_permitted,
        /// An example is "The cycles event is not supported". `subject` is the event, if the line names one.
        event_not_supported,
        /// Examples are "PMU Hardware doesn't support sampling/overflow-interrupts" and "No hardware sampling
        /// interrupt available".
        sampling_not_supported,
        /// This is "The cycles event is not supported, trying to fall back to cpu-clock-ticks".
        fell_back_on_clock,
        /// This is "Lowering default frequency rate" or "Maximum frequency rate exceeded". `number` is the
        /// limit.
        frequency_limited,
        /// This is "Processed N events and lost M chunks" or "lost X% samples". `number` is M, if given.
        lost_records,
        /// This is "Captured and wrote ... (N samples)". `number` is N, unless perf only estimated it with
        /// "~".
        wrote_samples,
        /// This is "The perf.data data has no samples!".
        no_samples,

        // The kernel prints these.
        /// This is "enabled with X PMU driver, N counters available". `subject` is X and `number` is N.
        pmu_enabled,
        /// Examples are "no PMU device registered", "unable to reserve pmu" and "failed to register PMU
        /// devices".
        pmu_missing,
        /// This is "no irqs for PMU", after which the PMU counts but cannot sample.
        pmu_without_interrupts,
        /// Examples are "unable to request IRQ N for ARM PMU counters" and "unable to set irq affinity".
        pmu_interrupt_refused,
        /// This is "no interrupt-affinity property for /pmu, guessing".
        affinity_guessed,
        /// This is "irq N: nobody cared" or "Disabling IRQ #N". `number` is N, and `subject` lists the
        /// handlers
        /// that the kernel printed after it, with spaces between them.
        interrupt_disabled,
        /// This is "interrupt took too long", in any wording. `number` is the new perf_event_max_sample_rate.
        rate_lowered
    };

    Kind kind{};
    /// This is the line as it was printed, without quoting or time stamp.
    std::string line;
    std::string subject;
    std::optional<u64> number;
};

/// This is one row of /proc/interrupts.
struct InterruptRow {
    /// This is the first column without its colon, such as "23" or "IPI0".
    std::string label;
    /// There is one count for each column of CPUs.
    std::vector<u64> counts;
    /// These are the controller and its own number for the line, such as "GICv2" and 48, if the row has them.
    std::string controller;
    std::optional<unsigned> line;
    /// This is the end of the row, such as "arm-pmu" or "arch_timer".
    std::string handlers;
    bool is_pmu = false;
};

/// This is one copy of /proc/interrupts, or the rows of it that were pasted.
struct InterruptTable {
    /// These are the CPUs of the columns. Without a heading they are 0, 1 and so on.
    std::vector<unsigned> cpus;
    std::vector<InterruptRow> rows;
};

/// This is a PMU of the CPUs, as /sys/bus/event_source/devices lists it.
struct SysfsPmu {
    std::string name;
    /// This is empty if there was no `cpus` file.
    CpuSet cpus;
};

/// This is what /proc/cpuinfo, sysfs or a device tree says of one CPU.
struct CpuFacts {
    std::optional<unsigned> implementer;
    std::optional<unsigned> part;
    /// This is a "model name" or "cpu model", or a device tree's `compatible` such as "arm,cortex-a53".
    std::string model;
    std::optional<double> clock_hz;
};

/// This is a device tree's node for a PMU of the CPUs.
struct PmuNode {
    struct Interrupt {
        /// This is the controller's own number, so for a GIC the SPI's plus 32, or the PPI's plus 16.
        unsigned line = 0;
        /// This is true for a line of which each CPU has its own, such as a PPI.
        bool is_per_cpu = false;
    };

    std::string path;
    std::vector<std::string> compatible;
    /// This is false if `status` is there and is not "okay".
    bool is_enabled = true;
    std::vector<Interrupt> interrupts;
    /// This is `interrupt-affinity`, as indices of the tree's CPUs. It is empty if the property is absent.
    std::vector<unsigned> affinity;
    /// This is `secure-reg-access`, with which the kernel lifts the gating of the counters itself.
    bool has_secure_access = false;
};

struct DeviceTree {
    std::string model;
    std::vector<std::string> compatible;
    /// These are the `compatible` strings of the nodes under /cpus, in order, such as "arm,cortex-a53".
    std::vector<std::string> cpus;
    /// This is true only for a board's whole tree. An overlay or an excerpt does not prove a node absent.
    bool is_whole = false;
    std::vector<PmuNode> pmus;
    /// These are the paths of other enabled nodes that name one of the PMUs' lines, by that line.
    std::multimap<unsigned, std::string> other_users;
};

/// This is one run of the probe's busy loop, pinned to one CPU.
struct ProbeRun {
    enum class Mode : u8 { count, frequency, period };

    unsigned cpu = 0;
    Mode mode = Mode::count;
    /// This is the CPU time of the loop, as well as the probe knows it, or 0.
    double busy_seconds = 0;
    /// This is false if perf failed or had to be stopped. `messages` may say why.
    bool succeeded = true;
    /// These are perf's own messages from this run.
    std::vector<Message> messages;
    /// These are the PMU's rows of /proc/interrupts, with what each count grew by during this run.
    InterruptTable interrupts;

    /// This is the result in the mode `count`.
    StatRun stat;

    /// These are the event that the probe asked for in the other modes, and its -F or -c.
    std::string event = "cycles";
    u64 rate = 0;
    /// This is the event that perf did sample, such as "cpu-clock", or empty if that is not known.
    std::string sampled_event;
    RecordCounts records;
    /// This is set if the archive has the samples themselves.
    std::optional<Recording> recording;
};

struct Observations {
    std::vector<Recording> recordings;
    std::vector<StatRun> stats;
    /// These are in the order of the input. Those of the probe's runs are kept with their runs.
    std::vector<Message> messages;
    /// These are the perf command lines that the text shows, each from "perf" or "simpleperf" on.
    std::vector<std::string> commands;
    /// These are in the order of the input, so two copies give the growth.
    std::vector<InterruptTable> interrupts;
    /// The keys lack "kernel.", as in "perf_event_paranoid" and "perf_event_max_sample_rate".
    std::map<std::string, i64> sysctls;
    /// This is set only if all of /sys/bus/event_source/devices was listed, so an empty list means no PMU.
    std::optional<std::vector<SysfsPmu>> sysfs_pmus;
    std::optional<DeviceTree> tree;
    /// These are in the order in which the probe made them.
    std::vector<ProbeRun> probe;

    /// This is true if a kernel log runs without a gap from "Booting Linux" to the start of init. Only then
    /// does a missing message prove anything.
    bool has_whole_boot_log = false;
    /// This is known for the probe.
    std::optional<bool> is_root;
    /// These are as `uname -m` and `uname -r` print them, or empty.
    std::string architecture;
    std::string kernel_release;
    /// This is "Machine model" or "Hardware", or empty.
    std::string board_model;
    std::string clock_source;
    std::optional<unsigned> tick_hz;
    std::map<unsigned, CpuFacts> cpus;
};

}  // namespace pmusim::diagnose
