#include "tests/support/debian.hpp"

#include "tests/support/arguments.hpp"

namespace pmusim::test {

std::string debian_root(const Scratch& scratch, const std::string& architecture) {
    // Most of the time goes into the lists of packages, so each architecture gets only one root.
    const Arguments software = {"python3", "bash", "dash", "coreutils", "make", "rt-tests"};
    const Arguments command = {source_path("scripts/fetch-debian"), architecture, "busybox-static"};
    std::string folder =
        run_checked(scratch, architecture.starts_with("arm") ? joined(command, software) : command).out;
    folder.pop_back();
    return folder;
}

}  // namespace pmusim::test
