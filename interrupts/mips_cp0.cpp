#include "interrupts/mips_cp0.hpp"

#include "base/error.hpp"
#include "interrupts/mips_cp0_registers.hpp"

namespace pmusim {
namespace {

using namespace mips_cp0;

constexpr u32 mode_bits = Status_IE | Status_EXL | Status_ERL;

}  // namespace

MipsCp0::MipsCp0(const sc_core::sc_module_name& name, const MipsCp0Settings& settings)
    : sc_module(name),
      settings_(settings),
      clock_(settings.count_hz),
      status_(Status_ERL),
      table_(registers(), [this] { update_irq(); }),
      perf_input_("perf_input", [this](bool level) {
          perf_request_ = level;
          update_irq();
      }) {
    SC_HAS_PROCESS(MipsCp0);
    SC_METHOD(update_irq);
    sensitive << alarm_.event();
}

std::vector<SystemRegisterTable::Row> MipsCp0::registers() {
    const u64 lines = IntCtl_IPTI.with(settings_.timer_line) | IntCtl_IPPCI.with(settings_.perf_line);
    // clang-format off
    std::vector<SystemRegisterTable::Row> rows = {
        {.id = Count, .read = [this] { return count_; }, .write = [this](u64 value) { count_ = value; }},
        {.id = Compare, .read = [this] { return compare_; },
         .write = [this](u64 value) {
             compare_ = value;
             timer_request_ = false;
         }},
        {.id = Status, .read = [this] { return status_; },
         .write = [this](u64 value) { status_ = value & (mode_bits | Status_IM.mask()); }},
        {.id = IntCtl, .read = [lines] { return lines; }},
        {.id = Cause, .read = [this] { return cause(); },
         .write = [this](u64 value) { written_cause_ = value & (Cause_DC | Cause_IP_SOFTWARE.mask()); }},
        {.id = EBase, .read = [this] { return EBase_reset | EBase_CPUNum.with(settings_.cpu); }},
    };
    // clang-format on
    if (settings_.has_cvm_count) {
        rows.push_back({.id = CvmCount, .read = [this] { return clock_.tick_at(systemc_now()); }});
    }
    return rows;
}

sc_core::sc_in<bool>& MipsCp0::input(unsigned line) {
    if (line < first_hardware_line || line >= line_count || inputs_.contains(line)) {
        throw Error("{} has no free line {}", basename(), line);
    }
    const auto on_level = [this, line](bool level) {
        input_levels_ = level ? input_levels_ | bit(line) : input_levels_ & ~bit(line);
        update_irq();
    };
    auto& added = inputs_[line];
    added = std::make_unique<InputLine>(fmt::format("{}_input{}", basename(), line).c_str(), on_level);
    return added->port();
}

bool MipsCp0::counts() const {
    return (written_cause_ & Cause_DC) == 0;
}

// It is the step to Compare's value that makes the request, so a count that is there already goes all round.
u64 MipsCp0::steps_to_match() const {
    return u64{compare_ - count_ - 1} + 1;
}

u32 MipsCp0::cause() const {
    u32 cause = written_cause_ | Cause_IP.with(input_levels_);
    cause |= timer_request_ ? Cause_TI | Cause_IP.with(bit(settings_.timer_line)) : 0;
    cause |= perf_request_ ? Cause_PCI | Cause_IP.with(bit(settings_.perf_line)) : 0;
    return cause;
}

void MipsCp0::catch_up() {
    const u64 tick = clock_.tick_at(systemc_now());
    const u64 steps = counts() ? tick - count_tick_ : 0;
    timer_request_ = timer_request_ || steps >= steps_to_match();
    count_ += steps;
    count_tick_ = tick;
}

void MipsCp0::update_irq() {
    catch_up();
    const u64 unmasked = (status_ & mode_bits) == Status_IE ? Status_IM.of(status_) : 0;
    irq_.drive((Cause_IP.of(cause()) & unmasked) != 0);

    // Only a match that raises the line needs an alarm. The next access works out any other.
    const bool will_rise = counts() && !timer_request_ && test_bit(unmasked, settings_.timer_line);
    const Picoseconds match = will_rise ? clock_.time_of(count_tick_ + steps_to_match()) : never;
    if (match != alarm_time_) {
        alarm_time_ = match;
        alarm_.set(match);
    }
}

}  // namespace pmusim
