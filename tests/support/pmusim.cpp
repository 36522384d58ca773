#include "tests/support/pmusim.hpp"

namespace pmusim::test {

std::string pmusim_path() {
    return PMUSIM_PROGRAM;
}

CommandResult run_pmusim(const Scratch& scratch, std::vector<std::string> arguments, std::string_view input) {
    arguments.insert(arguments.begin(), pmusim_path());
    return run_command(scratch, arguments, input);
}

}  // namespace pmusim::test
