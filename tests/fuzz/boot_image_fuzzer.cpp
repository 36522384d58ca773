// An image is read, given a board and laid out in its RAM.

#include "sim/cli/commands.hpp"
#include "tests/fuzz/sandbox.hpp"

using namespace pmusim;

int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
    fuzz::enter_new_folder();
    const std::string image = fuzz::write_file("image", {data, size});
    fuzz::run_forked(boot_command(), {"--image", image, "--initrd", image, "--max-time", "0.000001"});
    return 0;
}
