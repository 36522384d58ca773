#include "sim/cli/log_option.hpp"

#include <fmt/format.h>

#include "host/log_output.hpp"

namespace pmusim {

OptionGroup logging_options() {
    // The shell's completion reads the two lists from this text.
    static const std::string spec_help = fmt::format(
        "log what the simulated machine does, as in debug or perf=debug,syscall=trace. Levels: {}. "
        "Subsystems: {}.",
        fmt::join(log_level_names, ", "), fmt::join(subsystem_names, ", "));
    return {"Logging",
            {{"log", "SPEC", spec_help.c_str()},
             {"log-file", "FILE",
              "write the log there and not to standard error, at the level info unless a SPEC is given; - is "
              "standard output"}}};
}

void start_requested_log(const CommandLine& line) {
    if (line.has("log") || line.has("log-file")) {
        const std::string spec = line.has("log") ? fmt::to_string(fmt::join(line.all("log"), ",")) : "info";
        start_log(parse_log_levels(spec), line.text("log-file"));
    }
}

}  // namespace pmusim
