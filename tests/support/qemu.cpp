#include "tests/support/qemu.hpp"

#include <catch2/catch.hpp>

#include "tests/support/pmusim.hpp"

namespace pmusim::test {

void check_against_qemu(const Scratch& scratch, const QemuComparison& comparison) {
    const CommandResult result = run_pmusim(
        scratch, joined(joined({"run"}, comparison.run_options), comparison.command), comparison.input);
    if (comparison.before_qemu) {
        comparison.before_qemu();
    }
    CommandResult expected =
        run_command(scratch, joined(comparison.qemu, comparison.command), comparison.input);
    if (comparison.correct_qemu_output) {
        expected.out = comparison.correct_qemu_output(expected.out);
    }
    CAPTURE(result.err, expected.err);
    CHECK(expected.status == comparison.status);
    CHECK(result.status == comparison.status);
    CHECK(result.out == expected.out);
    if (comparison.compares_stderr) {
        CHECK_THAT(result.err, Catch::Contains(expected.err));
    }
}

}  // namespace pmusim::test
