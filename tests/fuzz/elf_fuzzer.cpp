// An ELF program is loaded and recorded for a moment, which also reads its symbols and its build id.

#include "sim/cli/commands.hpp"
#include "tests/fuzz/sandbox.hpp"

using namespace pmusim;

int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
    fuzz::enter_new_folder();
    const std::string program = fuzz::write_file("./program", {data, size});
    fuzz::run_forked(record_command(), {"-g", "--truth", "-c", "50000", "--max-time", "0.0007", program});
    return 0;
}
