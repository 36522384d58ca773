#include "pmu/arm_pmu.hpp"

#include <string>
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

/// A register has a name and an encoding in each version of the PMU that has it.
struct RegisterName {
    std::string text;
    SystemRegister id{};
};

ArmPmuSettings checked(ArmPmuSettings settings) {
    if (settings.counters > cycle_counter) {
        throw Error("an ARM PMU has at most {} event counters, not {}", cycle_counter, settings.counters);
    }
    return settings;
}

/// Returns those of `levels` at which the filter bits of PMEVTYPER let a non-secure core count.
Levels filtered(Levels levels, u32 type) {
    const auto agree = [&](u32 secure, u32 non_secure) {
        return ((type & secure) != 0) == ((type & non_secure) != 0);
    };
    return {.user = levels.user && agree(PMEVTYPER_U, PMEVTYPER_NSU),
            .kernel = levels.kernel && agree(PMEVTYPER_P, PMEVTYPER_NSK)};
}

}  // namespace

ArmPmu::ArmPmu(const sc_core::sc_module_name& name, const EventSource& source, ArmPmuSettings settings,
               std::optional<unsigned> cpu)
    : sc_module(name),
      settings_(checked(std::move(settings))),
      bank_(source),
      errata_(source, settings_.errata),
      table_({Subsystem::pmu, basename(), cpu}, registers(),
             {.before_access = [this] { advance_counters(); },
              .after_read = [this] { update_irq(); },
              .after_write = [this] { finish_write(); }}) {
    clear_registers();
}

void ArmPmu::reset() {
    PMUSIM_DEVICE_LOG(table_.log(), warn, "the PMU has been without power, and every register is reset");
    advance_counters();
    bank_.set_running(0);
    bank_.clear_overflows(all_counters());
    clear_registers();
    update_irq();
}

void ArmPmu::clear_registers() {
    enabled_ = interrupt_enabled_ = selected_ = user_enable_ = 0;
    for_each_bit(all_counters(), [&](unsigned counter) { write_type(counter, software_increment_event); });
    write_control(PMCR_P | PMCR_C);
}

// Dumps show the registers in this order.
std::vector<Register> ArmPmu::registers() {
    const bool version3 = settings_.version3;
    std::vector<Register> rows;
    const auto add = [&](const RegisterName& in_v1, const RegisterName& in_v3, Register row) {
        if (const RegisterName& own = version3 ? in_v3 : in_v1; !own.text.empty()) {
            row.name = own.text;
            row.id = own.id;
            rows.push_back(std::move(row));
        }
    };
    // User mode may make an access while PMUSERENR has any of the given bits set.
    const auto opened_by = [this](u32 enables) {
        return [this, enables] { return (user_enable_ & enables) != 0; };
    };
    const auto en = opened_by(PMUSERENR_EN);
    const auto en_or_er = opened_by(PMUSERENR_EN | PMUSERENR_ER);
    const u32 user_enables = PMUSERENR_EN | (version3 ? PMUSERENR_SW | PMUSERENR_CR | PMUSERENR_ER : 0);
    const auto enabled = [this](const auto&) { return enabled_; };
    const auto interrupt_enabled = [this](const auto&) { return interrupt_enabled_; };
    const auto overflows = [this](const auto&) { return bank_.overflows(); };

    // clang-format off
    add({"PMCR", PMCR}, {"PMCR_EL0", PMCR_EL0},
        {.read = [this](const auto&) { return read_control(); },
         .write = [this](const auto& access) { write_control(access.value); },
         .user_may_read = en, .user_may_write = en});
    add({"PMCNTENSET", PMCNTENSET}, {"PMCNTENSET_EL0", PMCNTENSET_EL0},
        {.writable = all_counters(), .read = enabled,
         .write = [this](const auto& access) { enabled_ |= access.value; },
         .user_may_read = en, .user_may_write = en});
    add({"PMCNTENCLR", PMCNTENCLR}, {"PMCNTENCLR_EL0", PMCNTENCLR_EL0},
        {.read = enabled, .write = [this](const auto& access) { enabled_ &= ~access.value; },
         .user_may_read = en, .user_may_write = en, .hidden_from_dumps = true});
    add({"PMINTENSET", PMINTENSET}, {"PMINTENSET_EL1", PMINTENSET_EL1},
        {.writable = all_counters(), .read = interrupt_enabled,
         .write = [this](const auto& access) { interrupt_enabled_ |= access.value; }});
    add({"PMINTENCLR", PMINTENCLR}, {"PMINTENCLR_EL1", PMINTENCLR_EL1},
        {.read = interrupt_enabled,
         .write = [this](const auto& access) { interrupt_enabled_ &= ~access.value; },
         .hidden_from_dumps = true});
    add({"PMOVSR", PMOVSR}, {"PMOVSCLR_EL0", PMOVSCLR_EL0},
        {.read = overflows, .write = [this](const auto& access) { bank_.clear_overflows(access.value); },
         .user_may_read = en, .user_may_write = en});
    add({}, {"PMOVSSET_EL0", PMOVSSET_EL0},
        {.writable = all_counters(), .read = overflows,
         .write = [this](const auto& access) { bank_.set_overflows(access.value); },
         .user_may_read = en, .user_may_write = en, .hidden_from_dumps = true});
    add({"PMSWINC", PMSWINC}, {"PMSWINC_EL0", PMSWINC_EL0},
        {.write = [this](const auto& access) { software_increment(access.value, access.level); },
         .user_may_write = opened_by(PMUSERENR_EN | PMUSERENR_SW)});
    add({}, {"PMCEID0_EL0", PMCEID0_EL0},
        {.reset = settings_.common_events & low_mask(word_bits), .user_may_read = en,
         .hidden_from_dumps = true});
    add({}, {"PMCEID1_EL0", PMCEID1_EL0},
        {.reset = settings_.common_events >> word_bits, .user_may_read = en, .hidden_from_dumps = true});
    add({"PMUSERENR", PMUSERENR}, {"PMUSERENR_EL0", PMUSERENR_EL0},
        {.writable = user_enables, .storage = &user_enable_, .user_may_read = [] { return true; }});
    add({"PMSELR", PMSELR}, {"PMSELR_EL0", PMSELR_EL0},
        {.writable = PMSELR_SEL.mask(), .storage = &selected_,
         .user_may_read = en_or_er, .user_may_write = en_or_er});
    // The manual leaves it unpredictable what these two do if PMSELR selects a counter that does not exist.
    // Here they read as zero and ignore writes.
    add({"PMXEVTYPER", PMXEVTYPER}, {"PMXEVTYPER_EL0", PMXEVTYPER_EL0},
        {.read = [this](const auto&) { return types_[selected_]; },
         .write = [this](const auto& access) { write_selected_type(access.value); },
         .user_may_read = en, .user_may_write = en, .hidden_from_dumps = true});
    add({"PMXEVCNTR", PMXEVCNTR}, {"PMXEVCNTR_EL0", PMXEVCNTR_EL0},
        {.read = [this](const auto&) { return selected_ < settings_.counters ? bank_.value(selected_) : 0; },
         .write = [this](const auto& access) { write_selected_count(access.value); },
         .user_may_read = en_or_er, .user_may_write = en, .hidden_from_dumps = true});

    const auto type_of = [&](unsigned counter) -> Register {
        return {.read = [this, counter](const auto&) { return types_[counter]; },
                .write = [this, counter](const auto& access) { write_type(counter, access.value); },
                .user_may_read = en, .user_may_write = en, .only_in_dumps = !version3};
    };
    const auto count_of = [&](unsigned counter) -> Register {
        const bool counts_cycles = counter == cycle_counter;
        return {.bits = counts_cycles ? cycle_counter_width() : word_bits,
                .read = [this, counter](const auto&) { return bank_.value(counter); },
                .write = [this, counter](const auto& access) { write_count(counter, access.value); },
                .user_may_read = opened_by(PMUSERENR_EN | (counts_cycles ? PMUSERENR_CR : PMUSERENR_ER)),
                .user_may_write = en, .peek = [this, counter] { return bank_.present_value(counter); },
                .only_in_dumps = !version3 && !counts_cycles};
    };
    // clang-format on

    // PMUv1 reaches the event counters only through PMSELR. Its rows for them are only for dumps, and borrow
    // PMUv3's encodings so that they can be looked up.
    for (unsigned n = 0; n < settings_.counters; ++n) {
        add({fmt::format("PMEVTYPER{}", n), PMEVTYPER_EL0(n)},
            {fmt::format("PMEVTYPER{}_EL0", n), PMEVTYPER_EL0(n)}, type_of(n));
        add({fmt::format("PMEVCNTR{}", n), PMEVCNTR_EL0(n)},
            {fmt::format("PMEVCNTR{}_EL0", n), PMEVCNTR_EL0(n)}, count_of(n));
    }
    add({}, {"PMCCFILTR_EL0", PMCCFILTR_EL0}, type_of(cycle_counter));
    add({"PMCCNTR", PMCCNTR}, {"PMCCNTR_EL0", PMCCNTR_EL0}, count_of(cycle_counter));
    return rows;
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
    const u32 overflowed = bank_.catch_up();
    const u32 lost = errata_.affected_counters() & ~flagged_before;
    bank_.clear_overflows(lost);
    if (overflowed != 0) {
        log_overflows(overflowed, lost);
    }
}

void ArmPmu::log_overflows(u32 counters, u32 lost) const {
    for_each_bit(counters, [&](unsigned counter) {
        if (test_bit(lost, counter)) {
            PMUSIM_DEVICE_LOG(table_.log(), warn,
                              "{} overflows during a coprocessor write, and an erratum loses its flag",
                              count_register(counter).name);
        } else {
            PMUSIM_DEVICE_LOG(table_.log(), debug, "{} overflows{}", count_register(counter).name,
                              test_bit(interrupt_enabled_, counter) ? "" : ", with its interrupt disabled");
        }
    });
}

void ArmPmu::add_allowances(Level level, Budget& budget) const {
    bank_.add_allowances(level, budget);
}

std::optional<u64> ArmPmu::read_register(SystemRegister id, Level level) {
    return table_.read_register(id, level);
}

bool ArmPmu::write_register(SystemRegister id, u64 value, Level level) {
    loaded_ = 0;
    return table_.write_register(id, value, level);
}

void ArmPmu::finish_write() {
    errata_.note_pmu_write(bank_.running() & ~loaded_);
    bank_.set_running((control_ & PMCR_E) != 0 ? enabled_ : 0);
    update_irq();
}

SystemRegister ArmPmu::count_encoding(unsigned counter) const {
    return counter == cycle_counter ? encoding(PMCCNTR, PMCCNTR_EL0) : PMEVCNTR_EL0(counter);
}

RegisterValue ArmPmu::count_register(unsigned counter) const {
    return inspect_register(table_, count_encoding(counter));
}

std::vector<RegisterValue> ArmPmu::interrupt_registers(unsigned /*counter*/) const {
    return {inspect_register(table_, encoding(PMOVSR, PMOVSCLR_EL0)),
            inspect_register(table_, encoding(PMINTENSET, PMINTENSET_EL1)),
            inspect_register(table_, encoding(PMCR, PMCR_EL0))};
}

std::vector<RegisterValue> ArmPmu::all_registers() const {
    return dump_registers(table_);
}

unsigned ArmPmu::cycle_counter_width() const {
    return settings_.version3 ? long_bits : word_bits;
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

void ArmPmu::write_selected_type(u32 value) {
    if (has_type(selected_)) {
        write_type(selected_, value);
    }
}

void ArmPmu::write_selected_count(u64 value) {
    if (selected_ < settings_.counters) {
        write_count(selected_, value);
    }
}

void ArmPmu::configure_cycle_counter() {
    const bool is_long = (control_ & PMCR_LC) != 0;
    const Levels permitted = (control_ & PMCR_DP) != 0 ? settings_.permitted : Levels{};
    bank_.configure(cycle_counter,
                    {.events = set_of(Event::cycles),
                     .levels = filtered(permitted, types_[cycle_counter]),
                     .width = cycle_counter_width(),
                     .overflow_width = is_long ? long_bits : word_bits,
                     .divider_shift = (control_ & PMCR_D) != 0 && !is_long ? cycle_divider_shift : 0});
}

void ArmPmu::software_increment(u32 counters, Level level) {
    for_each_bit(counters & event_counters(), [&](unsigned counter) {
        if (PMEVTYPER_EVENT.of(types_[counter]) == software_increment_event) {
            log_overflows(bank_.increment(counter, level), 0);
        }
    });
}

// PMCNTEN plays no part here, so disabling a counter does not withdraw its interrupt request.
void ArmPmu::update_irq() {
    const bool requested = (control_ & PMCR_E) != 0 && (bank_.overflows() & interrupt_enabled_) != 0;
    if (irq_.drive(requested)) {
        PMUSIM_DEVICE_LOG(table_.log(), debug, "the interrupt line {}", rises_or_falls(requested));
    }
}

}  // namespace pmusim
