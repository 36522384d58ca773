// A perf.data is read and judged.

#include "tests/fuzz/evidence.hpp"

using namespace pmusim;

int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
    fuzz::read_and_judge(data, size,
                         [](std::string_view bytes, const std::string& name, diagnose::Observations& into) {
                             into.recordings.push_back(diagnose::read_recording(bytes, name));
                             return true;
                         });
    return 0;
}
