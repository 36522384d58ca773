#pragma once

// Each of these functions picks one kind of output from a text that clean_text() has made, and ignores the
// lines around it. It returns whether it found any.

#include <string_view>

#include "sim/diagnose/observations.hpp"

namespace pmusim::diagnose {

/// Reads the results of `perf stat` and `simpleperf stat`.
bool read_stat_runs(std::string_view text, Observations& into);

/// Reads the messages of perf and of the kernel.
bool read_messages(std::string_view text, Observations& into);

/// Reads the copies of /proc/interrupts.
bool read_interrupt_tables(std::string_view text, Observations& into);

/// Reads what describes the system: sysctls, the PMUs in sysfs, /proc/cpuinfo, uname and the boot log.
bool read_system_facts(std::string_view text, Observations& into);

}  // namespace pmusim::diagnose
