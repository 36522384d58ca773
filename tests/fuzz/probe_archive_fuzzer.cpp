// The probe's archive is unpacked, read and judged.

#include "tests/fuzz/evidence.hpp"

using namespace pmusim;

int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
    fuzz::read_and_judge(data, size, diagnose::read_probe_archive);
    return 0;
}
