#include "tests/support/shell.hpp"

#include "tests/support/arguments.hpp"
#include "tests/support/pmusim.hpp"

namespace pmusim::test {
namespace {

Arguments bash_command(const std::string& script) {
    return {"bash", "-c", script, pmusim_path()};
}

}  // namespace

CommandResult run_script(const Scratch& scratch, const std::string& script) {
    return run_command(scratch, bash_command(script));
}

CommandResult run_script_checked(const Scratch& scratch, const std::string& script) {
    return run_checked(scratch, bash_command(script));
}

}  // namespace pmusim::test
