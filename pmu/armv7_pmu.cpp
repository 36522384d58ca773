#include "pmu/armv7_pmu.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "pmu/armv7_pmu_registers.hpp"

namespace pmusim {
namespace {

using namespace armv7_pmu;

constexpr u32 stored_control_bits = PMCR_E | PMCR_D | PMCR_X | PMCR_DP;
constexpr unsigned cycle_divider_shift = 6;

/// What user mode may do with a register.
enum class User : u8 { if_enabled, read_only, nothing };

}  // namespace

struct Armv7Pmu::Row {
    SystemRegister id;
    User user;
    u32 (*read)(const Armv7Pmu&);  // null if write-only
    void (*write)(Armv7Pmu&, u32, Level);
};

const Armv7Pmu::Row* Armv7Pmu::find(SystemRegister id) {
    using Pmu = Armv7Pmu;
    // clang-format off
    static constexpr auto rows = std::to_array<Row>({
        {PMCR, User::if_enabled,
         [](const Pmu& pmu) { return pmu.read_control(); },
         [](Pmu& pmu, u32 value, Level) { pmu.write_control(value); }},
        {PMCNTENSET, User::if_enabled,
         [](const Pmu& pmu) { return pmu.enabled_; },
         [](Pmu& pmu, u32 value, Level) { pmu.enabled_ |= value & pmu.all_counters(); }},
        {PMCNTENCLR, User::if_enabled,
         [](const Pmu& pmu) { return pmu.enabled_; },
         [](Pmu& pmu, u32 value, Level) { pmu.enabled_ &= ~value; }},
        {PMOVSR, User::if_enabled,
         [](const Pmu& pmu) { return pmu.bank_.overflows(); },
         [](Pmu& pmu, u32 value, Level) { pmu.bank_.clear_overflows(value); }},
        {PMSWINC, User::if_enabled,
         nullptr,
         [](Pmu& pmu, u32 value, Level level) { pmu.software_increment(value, level); }},
        {PMSELR, User::if_enabled,
         [](const Pmu& pmu) { return pmu.selected_; },
         [](Pmu& pmu, u32 value, Level) { pmu.selected_ = PMSELR_SEL.of(value); }},
        {PMCCNTR, User::if_enabled,
         [](const Pmu& pmu) -> u32 { return pmu.bank_.value(cycle_counter); },
         [](Pmu& pmu, u32 value, Level) { pmu.bank_.set_value(cycle_counter, value); }},
        // The manual leaves a counter that does not exist unpredictable. Here it reads as zero.
        {PMXEVTYPER, User::if_enabled,
         [](const Pmu& pmu) { return pmu.event_numbers_[pmu.selected_]; },
         [](Pmu& pmu, u32 value, Level) {
             if (pmu.selection_exists()) {
                 pmu.set_event(pmu.selected_, PMXEVTYPER_EVENT.of(value));
             }
         }},
        {PMXEVCNTR, User::if_enabled,
         [](const Pmu& pmu) -> u32 { return pmu.selection_exists() ? pmu.bank_.value(pmu.selected_) : 0; },
         [](Pmu& pmu, u32 value, Level) {
             if (pmu.selection_exists()) {
                 pmu.bank_.set_value(pmu.selected_, value);
             }
         }},
        {PMUSERENR, User::read_only,
         [](const Pmu& pmu) { return pmu.user_enable_; },
         [](Pmu& pmu, u32 value, Level) { pmu.user_enable_ = value & PMUSERENR_EN; }},
        {PMINTENSET, User::nothing,
         [](const Pmu& pmu) { return pmu.interrupt_enabled_; },
         [](Pmu& pmu, u32 value, Level) { pmu.interrupt_enabled_ |= value & pmu.all_counters(); }},
        {PMINTENCLR, User::nothing,
         [](const Pmu& pmu) { return pmu.interrupt_enabled_; },
         [](Pmu& pmu, u32 value, Level) { pmu.interrupt_enabled_ &= ~value; }},
    });
    // clang-format on
    const auto* row = std::ranges::find(rows, id, &Row::id);
    return row == rows.end() ? nullptr : row;
}

Armv7Pmu::Armv7Pmu(const sc_core::sc_module_name& name, const EventSource& source, Armv7PmuSettings settings)
    : sc_module(name), settings_(std::move(settings)), bank_(source) {
    if (settings_.counters > cycle_counter) {
        throw Error("an ARMv7 PMU has at most {} event counters, not {}", cycle_counter, settings_.counters);
    }
    for_each_bit(event_counters(), [&](unsigned counter) { set_event(counter, software_increment_event); });
    write_control(0);
}

bool Armv7Pmu::exports_events() const {
    return (control_ & PMCR_X) != 0;
}

void Armv7Pmu::catch_up() {
    bank_.catch_up();
    update_irq();
}

void Armv7Pmu::add_allowances(Level level, Budget& budget) const {
    bank_.add_allowances(level, budget);
}

std::optional<u64> Armv7Pmu::read_register(SystemRegister id, Level level) {
    const Row* row = find(id);
    if (row == nullptr || row->read == nullptr) {
        return std::nullopt;
    }
    const bool open = row->user == User::read_only || (row->user == User::if_enabled && user_enable_ != 0);
    if (level == Level::user && !open) {
        return std::nullopt;
    }
    catch_up();
    return row->read(*this);
}

bool Armv7Pmu::write_register(SystemRegister id, u64 value, Level level) {
    const Row* row = find(id);
    if (row == nullptr) {
        return false;
    }
    const bool open = row->user == User::if_enabled && user_enable_ != 0;
    if (level == Level::user && !open) {
        return false;
    }
    bank_.catch_up();
    row->write(*this, static_cast<u32>(value), level);
    bank_.set_running((control_ & PMCR_E) != 0 ? enabled_ : 0);
    update_irq();
    return true;
}

u32 Armv7Pmu::all_counters() const {
    return event_counters() | bit(cycle_counter);
}

u32 Armv7Pmu::read_control() const {
    return PMCR_IMP.with(settings_.implementer) | PMCR_IDCODE.with(settings_.idcode) |
           PMCR_N.with(settings_.counters) | control_;
}

void Armv7Pmu::write_control(u32 value) {
    control_ = value & stored_control_bits;
    if ((value & PMCR_P) != 0) {
        for_each_bit(event_counters(), [&](unsigned counter) { bank_.set_value(counter, 0); });
    }
    if ((value & PMCR_C) != 0) {
        bank_.set_value(cycle_counter, 0);
    }
    bank_.configure(cycle_counter, {.events = set_of(Event::cycles),
                                    .levels = (value & PMCR_DP) != 0 ? settings_.permitted : Levels{},
                                    .divider_shift = (value & PMCR_D) != 0 ? cycle_divider_shift : 0});
}

void Armv7Pmu::set_event(unsigned counter, u32 number) {
    event_numbers_[counter] = number;
    const auto event = settings_.events.find(number);
    const EventSet events = event == settings_.events.end() ? 0 : event->second;
    bank_.configure(counter, {.events = events, .levels = settings_.permitted});
}

void Armv7Pmu::software_increment(u32 counters, Level level) {
    for_each_bit(counters & event_counters(), [&](unsigned counter) {
        if (event_numbers_[counter] == software_increment_event) {
            bank_.increment(counter, level);
        }
    });
}

// PMCNTEN plays no part: disabling a counter does not withdraw its request.
void Armv7Pmu::update_irq() {
    irq_.drive((control_ & PMCR_E) != 0 && (bank_.overflows() & interrupt_enabled_) != 0);
}

}  // namespace pmusim
