#pragma once

#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {

/// Builds guests/shares_folder.c as `name`.
inline void build_folder_guest(const Scratch& scratch, const std::string& name = "guest",
                               const std::string& options = "-static") {
    cross_compile(scratch, arm64_triplet,
                  joined(words("-O1 -o " + name + " " + options), {sim_guest_source("shares_folder.c")}));
}

inline const std::string second_build = " -DWORK=second_build -DROUNDS=50000000";

/// Returns a script that runs `command`, and runs `change` while the guest's "wait" holds it up.
inline std::string changing_meanwhile(const std::string& command, const std::string& change) {
    return fmt::format(
        "{} & until [ -e started ] || ! kill -0 $!; do sleep 0.01; done; {}; touch go; wait $!", command,
        change);
}

}  // namespace pmusim::test
