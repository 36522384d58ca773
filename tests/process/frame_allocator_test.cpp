#include "process/memory/frame_allocator.hpp"

#include <set>

#include <catch2/catch.hpp>

namespace pmusim::process {
namespace {

TEST_CASE("frames in the gaps are handed out last and none is lost") {
    constexpr u64 frame_count = 64;
    constexpr u32 period = 8;
    std::vector<u8> bytes(frame_count * page_size);
    PhysicalMemory ram(0, bytes);
    FrameAllocator frames(ram, period);
    std::set<u64> taken = {frames.zero_frame()};
    while (taken.size() < frame_count) {
        CHECK(frames.free_bytes() == (frame_count - taken.size()) * page_size);
        const u64 frame = frames.allocate();
        CHECK((frame / page_size % period >= period - 2) ==
              (taken.size() >= frame_count / period * (period - 2)));
        REQUIRE(taken.insert(frame).second);
        CHECK_FALSE(frames.is_shared(frame));
    }
    CHECK(*taken.rbegin() < ram.size());
    CHECK_THROWS_AS(frames.allocate(), OutOfMemory);
}

}  // namespace
}  // namespace pmusim::process
