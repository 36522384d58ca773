#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "tests/support/arguments.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test {

/// Describes one guest command that must behave alike under `pmusim run` and under qemu-user.
struct QemuComparison {
    Arguments qemu;         // the emulator and its options
    Arguments run_options;  // the options of `pmusim run`
    Arguments command;      // the guest program and its arguments
    std::string_view input;
    /// Both runs must end with this status.
    int status = 0;
    /// If this is set, pmusim's stderr must contain qemu's. pmusim adds its own summary there.
    bool compares_stderr = false;
    /// This optional function runs between pmusim and qemu, and may rebuild the program for qemu.
    std::function<void()> before_qemu;
    /// This optional function corrects qemu's stdout where qemu is known to differ from Linux.
    std::function<std::string(const std::string&)> correct_qemu_output;
};

/// Runs the command in `scratch` under pmusim and then under qemu, and checks the statuses and the outputs.
void check_against_qemu(const Scratch& scratch, const QemuComparison& comparison);

}  // namespace pmusim::test
