// A flattened device tree is read and judged.

#include "tests/fuzz/evidence.hpp"

using namespace pmusim;

int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
    fuzz::read_and_judge(data, size, diagnose::read_device_tree);
    return 0;
}
