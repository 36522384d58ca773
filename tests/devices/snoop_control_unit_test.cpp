#include "devices/snoop_control_unit.hpp"

#include <catch2/catch.hpp>

#include "tests/support/device_bench.hpp"

namespace pmusim::test {

TEST_CASE("The SCU says how many cores there are") {
    SnoopControlUnit scu("scu", 3);
    Master bus(scu.socket());
    CHECK(bus.read(mpcore::SCU_CONFIGURATION) == 0x72);
}

}  // namespace pmusim::test
