#pragma once

#include "tests/support/report.hpp"

namespace pmusim::test {

/// In the script, $0 is pmusim.
inline CommandResult run_script(const Scratch& scratch, const std::string& script) {
    return run_command(scratch, {"bash", "-c", script, pmusim_path()});
}

/// Builds guests/shares_folder.c as `name`.
inline void build_folder_guest(const Scratch& scratch, const std::string& name = "guest",
                               const std::string& options = "-static") {
    std::vector<std::string> command = words("aarch64-linux-gnu-gcc -O1 -o " + name + " " + options);
    command.push_back(source_path("tests/sim/guests/shares_folder.c"));
    run_checked(scratch, command);
}

inline const std::string second_build = " -DWORK=second_build -DROUNDS=50000000";

/// A script that runs `command`, and runs `change` while the guest's "wait" holds it up.
inline std::string changing_meanwhile(const std::string& command, const std::string& change) {
    return fmt::format(
        "{} & until [ -e started ] || ! kill -0 $!; do sleep 0.01; done; {}; touch go; wait $!", command,
        change);
}

}  // namespace pmusim::test
