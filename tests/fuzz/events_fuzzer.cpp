// The syntax of -e, for a core of each kind of PMU.

#include "sim/config/event_parser.hpp"
#include "tests/fuzz/sandbox.hpp"

using namespace pmusim;

int LLVMFuzzerTestOneInput(const u8* data, std::size_t size) {
    static const std::array cores = {load_machine({.board = "pandaboard"}).core,
                                     load_machine({.board = "virt-a53"}).core,
                                     load_machine({.board = "malta-34k"}).core};
    for (const CoreDescription& core : cores) {
        fuzz::allow_refusal([&] {
            std::vector<EventRequest> events;
            parse_events({reinterpret_cast<const char*>(data), size}, core, events);
            for (std::size_t index = 0; index < events.size(); ++index) {
                if (events[index].leader > index) {
                    fuzz::report_finding("an event comes before its leader");
                }
            }
        });
    }
    return 0;
}
