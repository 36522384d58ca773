#pragma once

#include <fmt/format.h>

#include "base/error.hpp"
#include "tests/cores/arm_program.hpp"

namespace pmusim::test {

/// A MeasuredLoop measures a loop's cost once the caches and the predictor have settled. r0 counts its trips,
/// r1 starts at ArmProgram::data, and the other registers start at zero.
class MeasuredLoop {
public:
    /// `rest` is assembled after the loop's function.
    explicit MeasuredLoop(std::string_view body, const CoreTiming& timing = typical_timing(),
                          std::string_view rest = "",
                          const SharedMemoryTiming& shared = typical_shared_memory())
        : program_(fmt::format("function loop; top: {}; subs r0, #1; bne top; bkpt; {}", body, rest)),
          core_(arm32_instruction_set(), EngineKind::blocks, timing, shared) {
        program_.load(core_);
    }

    /// Makes a ring of pointers that starts at ArmProgram::data.
    void link_ring(u64 count, u64 stride) {
        for (u64 index = 0; index < count; ++index) {
            const auto next = static_cast<u32>(ArmProgram::data + (index + 1) % count * stride);
            core_.write(ArmProgram::data + index * stride, std::bit_cast<std::array<u8, 4>>(next));
        }
    }

    /// Returns the events of `trips` trips, which follow as many for warming up.
    EventCounts run(u64 trips) {
        program_.enter(core_, "loop", {2 * trips + 1, ArmProgram::data});
        run_until_trips_left(trips + 1);
        const EventCounts before = core_.events();
        run_until_trips_left(1);
        EventCounts events = core_.events();
        events.subtract(before);
        return events;
    }

    double per_trip(Event event, u64 trips = 1000) {
        return static_cast<double>(run(trips)[event]) / static_cast<double>(trips);
    }

private:
    void run_until_trips_left(u64 left) {
        while (core_.registers().slots[0] > left) {
            if (core_.step()) {
                throw Error("the loop trapped at {:#x}", core_.registers().location.pc);
            }
        }
    }

    ArmProgram program_;
    BareCore core_;
};

inline std::string repeated(unsigned count, std::string_view text) {
    return fmt::format(".rept {}\n{}\n.endr\n", count, text);
}

}  // namespace pmusim::test
