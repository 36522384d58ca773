#include "pmu/arm_pmu.hpp"

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "pmu/pmuv3_registers.hpp"

namespace pmusim {
namespace {

using namespace armv7_pmu;
using namespace pmuv3;

constexpr u32 stored_control_bits = PMCR_E | PMCR_D | PMCR_X | PMCR_DP;
constexpr u32 filter_bits =
    PMEVTYPER_P | PMEVTYPER_U | PMEVTYPER_NSK | PMEVTYPER_NSU | PMEVTYPER_NSH | PMEVTYPER_M;
constexpr unsigned cycle_divider_shift = 6;
constexpr unsigned word_bits = 32;
constexpr unsigned long_bits = 64;

/// In the place of an encoding that an architecture lacks.
constexpr SystemRegister absent{};

// Beside the bits of PMUSERENR, any of which opens an access to user mode.
constexpr u32 kernel_only = 0;
constexpr u32 always = ~u32{0};

Levels filtered(Levels levels, u32 type) {
    const auto agree = [&](u32 secure, u32 non_secure) {
        return ((type & secure) != 0) == ((type & non_secure) != 0);
    };
    return {.user = levels.user && agree(PMEVTYPER_U, PMEVTYPER_NSU),
            .kernel = levels.kernel && agree(PMEVTYPER_P, PMEVTYPER_NSK)};
}

}  // namespace

struct ArmPmu::Row {
    SystemRegister cp15;
    SystemRegister aarch64;
    u32 user_reads_with;
    u32 user_writes_with;
    u64 (*read)(const ArmPmu&, Access);   // null if write-only
    void (*write)(ArmPmu&, Access, u64);  // null if read-only
};

const ArmPmu::Row* ArmPmu::find(SystemRegister id) {
    using Pmu = ArmPmu;
    constexpr u32 enable = PMUSERENR_EN;
    // clang-format off
    static constexpr auto rows = std::to_array<Row>({
        {PMCR, PMCR_EL0, enable, enable,
         [](const Pmu& pmu, Access) -> u64 { return pmu.read_control(); },
         [](Pmu& pmu, Access, u64 value) { pmu.write_control(value); }},
        {PMCNTENSET, PMCNTENSET_EL0, enable, enable,
         [](const Pmu& pmu, Access) -> u64 { return pmu.enabled_; },
         [](Pmu& pmu, Access, u64 value) { pmu.enabled_ |= value & pmu.all_counters(); }},
        {PMCNTENCLR, PMCNTENCLR_EL0, enable, enable,
         [](const Pmu& pmu, Access) -> u64 { return pmu.enabled_; },
         [](Pmu& pmu, Access, u64 value) { pmu.enabled_ &= ~value; }},
        {PMOVSR, PMOVSCLR_EL0, enable, enable,
         [](const Pmu& pmu, Access) -> u64 { return pmu.bank_.overflows(); },
         [](Pmu& pmu, Access, u64 value) { pmu.bank_.clear_overflows(value); }},
        {absent, PMOVSSET_EL0, enable, enable,
         [](const Pmu& pmu, Access) -> u64 { return pmu.bank_.overflows(); },
         [](Pmu& pmu, Access, u64 value) { pmu.bank_.set_overflows(value & pmu.all_counters()); }},
        {PMSWINC, PMSWINC_EL0, kernel_only, enable | PMUSERENR_SW,
         nullptr,
         [](Pmu& pmu, Access access, u64 value) { pmu.software_increment(value, access.level); }},
        {PMSELR, PMSELR_EL0, enable | PMUSERENR_ER, enable | PMUSERENR_ER,
         [](const Pmu& pmu, Access) -> u64 { return pmu.selected_; },
         [](Pmu& pmu, Access, u64 value) { pmu.selected_ = PMSELR_SEL.of(value); }},
        {absent, PMCEID0_EL0, enable, kernel_only,
         [](const Pmu& pmu, Access) { return pmu.settings_.common_events & low_mask(word_bits); },
         nullptr},
        {absent, PMCEID1_EL0, enable, kernel_only,
         [](const Pmu& pmu, Access) { return pmu.settings_.common_events >> word_bits; },
         nullptr},
        {PMCCNTR, PMCCNTR_EL0, enable | PMUSERENR_CR, enable,
         [](const Pmu& pmu, Access) { return pmu.bank_.value(cycle_counter); },
         [](Pmu& pmu, Access, u64 value) { pmu.write_count(cycle_counter, value); }},
        // The manual leaves a selected counter that does not exist unpredictable. Here it reads as zero.
        {PMXEVTYPER, PMXEVTYPER_EL0, enable, enable,
         [](const Pmu& pmu, Access access) -> u64 { return pmu.types_[access.counter]; },
         [](Pmu& pmu, Access access, u64 value) {
             if (pmu.has_type(access.counter)) {
                 pmu.write_type(access.counter, value);
             }
         }},
        {PMXEVCNTR, PMXEVCNTR_EL0, enable | PMUSERENR_ER, enable,
         [](const Pmu& pmu, Access access) {
             return access.counter < pmu.settings_.counters ? pmu.bank_.value(access.counter) : 0;
         },
         [](Pmu& pmu, Access access, u64 value) {
             if (access.counter < pmu.settings_.counters) {
                 pmu.write_count(access.counter, value);
             }
         }},
        {PMUSERENR, PMUSERENR_EL0, always, kernel_only,
         [](const Pmu& pmu, Access) -> u64 { return pmu.user_enable_; },
         [](Pmu& pmu, Access, u64 value) { pmu.write_user_enable(value); }},
        {PMINTENSET, PMINTENSET_EL1, kernel_only, kernel_only,
         [](const Pmu& pmu, Access) -> u64 { return pmu.interrupt_enabled_; },
         [](Pmu& pmu, Access, u64 value) { pmu.interrupt_enabled_ |= value & pmu.all_counters(); }},
        {PMINTENCLR, PMINTENCLR_EL1, kernel_only, kernel_only,
         [](const Pmu& pmu, Access) -> u64 { return pmu.interrupt_enabled_; },
         [](Pmu& pmu, Access, u64 value) { pmu.interrupt_enabled_ &= ~value; }},
    });
    // clang-format on
    const auto* row =
        std::ranges::find_if(rows, [&](const Row& each) { return id == each.cp15 || id == each.aarch64; });
    return row == rows.end() || id == absent ? nullptr : row;
}

ArmPmu::ArmPmu(const sc_core::sc_module_name& name, const EventSource& source, ArmPmuSettings settings)
    : sc_module(name), settings_(std::move(settings)), bank_(source), errata_(source, settings_.errata) {
    if (settings_.counters > cycle_counter) {
        throw Error("an ARM PMU has at most {} event counters, not {}", cycle_counter, settings_.counters);
    }
    for_each_bit(event_counters(), [&](unsigned counter) { write_type(counter, software_increment_event); });
    write_control(0);
}

bool ArmPmu::exports_events() const {
    return (control_ & PMCR_X) != 0;
}

void ArmPmu::catch_up() {
    advance_counters();
    update_irq();
}

void ArmPmu::advance_counters() {
    const u32 flagged_before = bank_.overflows();
    bank_.catch_up();
    bank_.clear_overflows(errata_.exposed_now() & ~flagged_before);
}

void ArmPmu::add_allowances(Level level, Budget& budget) const {
    bank_.add_allowances(level, budget);
}

ArmPmu::Access ArmPmu::decode(SystemRegister id, Level level) const {
    if (const Row* row = find(id); row != nullptr && id == (settings_.version3 ? row->aarch64 : row->cp15)) {
        return {row, selected_, level};
    }
    for (unsigned counter = 0; settings_.version3 && counter <= cycle_counter; ++counter) {
        if (id == PMEVTYPER_EL0(counter) && has_type(counter)) {
            return {find(PMXEVTYPER_EL0), counter, level};
        }
        if (id == PMEVCNTR_EL0(counter) && counter < settings_.counters) {
            return {find(PMXEVCNTR_EL0), counter, level};
        }
    }
    return {};
}

bool ArmPmu::allows(Level level, u32 user_enables) const {
    return level == Level::kernel || user_enables == always || (user_enable_ & user_enables) != 0;
}

std::optional<u64> ArmPmu::read_register(SystemRegister id, Level level) {
    const Access access = decode(id, level);
    if (access.row == nullptr || access.row->read == nullptr || !allows(level, access.row->user_reads_with)) {
        return std::nullopt;
    }
    catch_up();
    return access.row->read(*this, access);
}

bool ArmPmu::write_register(SystemRegister id, u64 value, Level level) {
    const Access access = decode(id, level);
    if (access.row == nullptr || access.row->write == nullptr ||
        !allows(level, access.row->user_writes_with)) {
        return false;
    }
    advance_counters();
    loaded_ = 0;
    access.row->write(*this, access, value);
    errata_.note_pmu_write(bank_.running() & ~loaded_);
    bank_.set_running((control_ & PMCR_E) != 0 ? enabled_ : 0);
    update_irq();
    return true;
}

u32 ArmPmu::all_counters() const {
    return event_counters() | bit(cycle_counter);
}

bool ArmPmu::has_type(unsigned counter) const {
    return test_bit(settings_.version3 ? all_counters() : event_counters(), counter);
}

u32 ArmPmu::read_control() const {
    return PMCR_IMP.with(settings_.implementer) | PMCR_IDCODE.with(settings_.idcode) |
           PMCR_N.with(settings_.counters) | control_;
}

void ArmPmu::write_control(u32 value) {
    control_ = value & (stored_control_bits | (settings_.version3 ? PMCR_LC : 0));
    if ((value & PMCR_P) != 0) {
        for_each_bit(event_counters(), [&](unsigned counter) { write_count(counter, 0); });
    }
    if ((value & PMCR_C) != 0) {
        write_count(cycle_counter, 0);
    }
    configure_cycle_counter();
}

void ArmPmu::write_user_enable(u32 value) {
    user_enable_ =
        value & (PMUSERENR_EN | (settings_.version3 ? PMUSERENR_SW | PMUSERENR_CR | PMUSERENR_ER : 0));
}

void ArmPmu::write_type(unsigned counter, u32 value) {
    if (counter == cycle_counter) {
        types_[counter] = value & filter_bits;
        configure_cycle_counter();
        return;
    }
    types_[counter] =
        value & (settings_.version3 ? filter_bits | PMEVTYPER_EVENT.mask() : PMXEVTYPER_EVENT.mask());
    const u32 number = PMEVTYPER_EVENT.of(types_[counter]);
    const auto event = settings_.events.find(number);
    bank_.configure(counter, {.events = event == settings_.events.end() ? 0 : event->second,
                              .levels = filtered(settings_.permitted, types_[counter]),
                              .chained = settings_.version3 && number == chain_event && counter % 2 == 1});
}

void ArmPmu::write_count(unsigned counter, u64 value) {
    bank_.set_value(counter, value);
    loaded_ |= bit(counter);
}

void ArmPmu::configure_cycle_counter() {
    const bool is_long = (control_ & PMCR_LC) != 0;
    const Levels permitted = (control_ & PMCR_DP) != 0 ? settings_.permitted : Levels{};
    bank_.configure(cycle_counter,
                    {.events = set_of(Event::cycles),
                     .levels = filtered(permitted, types_[cycle_counter]),
                     .width = settings_.version3 ? long_bits : word_bits,
                     .overflow_width = is_long ? long_bits : word_bits,
                     .divider_shift = (control_ & PMCR_D) != 0 && !is_long ? cycle_divider_shift : 0});
}

void ArmPmu::software_increment(u32 counters, Level level) {
    for_each_bit(counters & event_counters(), [&](unsigned counter) {
        if (PMEVTYPER_EVENT.of(types_[counter]) == software_increment_event) {
            bank_.increment(counter, level);
        }
    });
}

// PMCNTEN plays no part: disabling a counter does not withdraw its request.
void ArmPmu::update_irq() {
    irq_.drive((control_ & PMCR_E) != 0 && (bank_.overflows() & interrupt_enabled_) != 0);
}

}  // namespace pmusim
