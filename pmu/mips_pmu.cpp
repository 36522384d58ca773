#include "pmu/mips_pmu.hpp"

#include <utility>

#include "base/error.hpp"
#include "pmu/mips_pmu_registers.hpp"

namespace pmusim {

using namespace mips_pmu;

MipsPmu::MipsPmu(const sc_core::sc_module_name& name, const EventSource& source, MipsPmuSettings settings)
    : sc_module(name),
      settings_(std::move(settings)),
      width_(counter_bits(settings_.wide)),
      bank_(source),
      controls_(settings_.counters) {
    if (settings_.counters > most_counters) {
        throw Error("a MIPS PMU has at most {} counters, not {}", most_counters, settings_.counters);
    }
    for (unsigned counter = 0; counter < settings_.counters; ++counter) {
        write_control(counter, 0);
    }
}

void MipsPmu::catch_up() {
    bank_.catch_up();
    update_irq();
}

void MipsPmu::add_allowances(Level level, Budget& budget) const {
    bank_.add_allowances(level, budget);
}

std::optional<unsigned> MipsPmu::counter_of(SystemRegister id, Level level) const {
    for (unsigned counter = 0; level == Level::kernel && counter < settings_.counters; ++counter) {
        if (id == PerfCtl(counter) || id == PerfCnt(counter)) {
            return counter;
        }
    }
    return std::nullopt;
}

std::optional<u64> MipsPmu::read_register(SystemRegister id, Level level) {
    const std::optional<unsigned> counter = counter_of(id, level);
    if (!counter) {
        return std::nullopt;
    }
    catch_up();
    return id == PerfCtl(*counter) ? read_control(*counter) : bank_.value(*counter);
}

bool MipsPmu::write_register(SystemRegister id, u64 value, Level level) {
    const std::optional<unsigned> counter = counter_of(id, level);
    if (!counter) {
        return false;
    }
    bank_.catch_up();
    if (id == PerfCtl(*counter)) {
        write_control(*counter, static_cast<u32>(value));
    } else {
        bank_.set_value(*counter, value);
    }
    update_irq();
    return true;
}

u32 MipsPmu::read_control(unsigned counter) const {
    return controls_[counter] | (settings_.wide ? PerfCtl_W : 0) |
           (counter + 1 < settings_.counters ? PerfCtl_M : 0);
}

void MipsPmu::write_control(unsigned counter, u32 value) {
    const u32 number = settings_.even_odd ? PerfCtl_Event.of(value) % odd_event : PerfCtl_Event.of(value);
    controls_[counter] = (value & PerfCtl_enables) | PerfCtl_Event.with(number);

    const auto event =
        settings_.events.find(number + (settings_.even_odd && counter % 2 == 1 ? odd_event : 0));
    const Levels levels{.user = (value & PerfCtl_U) != 0, .kernel = (value & PerfCtl_K) != 0};
    // Each carry into the top bit turns it over, which is when the line can change.
    bank_.configure(counter, {.events = event == settings_.events.end() ? 0 : event->second,
                              .levels = levels,
                              .width = width_,
                              .overflow_width = width_ - 1});
    const u32 others = bank_.running() & ~bit(counter);
    bank_.set_running(others | (levels.user || levels.kernel ? bit(counter) : 0));
}

void MipsPmu::update_irq() {
    bool requested = false;
    for (unsigned counter = 0; counter < settings_.counters; ++counter) {
        requested |= (controls_[counter] & PerfCtl_IE) != 0 && test_bit(bank_.value(counter), width_ - 1);
    }
    irq_.drive(requested);
}

}  // namespace pmusim
