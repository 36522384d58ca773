#include <iostream>

#include "base/error.hpp"
#include "sim/cli/commands.hpp"
#include "sim/config/built_in_files.hpp"

namespace pmusim {
namespace {

int probe(const CommandLine& line) {
    if (!line.operands().empty()) {
        throw Error("probe takes no operand; to save its script, say 'pmusim probe > probe.sh'");
    }
    std::cout << built_in_files().at("configs/probe.sh");
    return 0;
}

}  // namespace

Subcommand probe_command() {
    return {"probe",
            "print a script that tests a real board's PMU, for diagnose",
            "> probe.sh",
            "  pmusim probe > probe.sh    # then, on the board: sh probe.sh [-o FILE.tar]\n"
            "  pmusim probe | ssh root@board sh -s -- -o - > board.tar && pmusim diagnose board.tar\n",
            {},
            false,
            probe};
}

}  // namespace pmusim
