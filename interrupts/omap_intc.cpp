#include "interrupts/omap_intc.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace pmusim {

using namespace omap_intc;

OmapIntc::OmapIntc(const sc_core::sc_module_name& name)
    : sc_module(name),
      table_({Subsystem::irq, basename()}, window_size, registers(),
             {.after_write = [this] { update_irq(); }}) {}

std::vector<Register> OmapIntc::registers() {
    // clang-format off
    std::vector<Register> rows = {
        {.name = "SIR_IRQ", .offset = SIR_IRQ, .read = [this](const auto&) { return read_sir_irq(); }},
        {.name = "CONTROL", .offset = CONTROL, .writable = CONTROL_NEWIRQAGR,
         .write = [this](const auto& access) { write_control(access.value); }},
        {.name = "THRESHOLD", .offset = THRESHOLD, .reset = THRESHOLD_DISABLED,
         .writable = THRESHOLD_DISABLED, .storage = &threshold_},
        {.name = "ILR", .offset = ILR, .count = line_count, .writable = ILR_PRIORITY.mask(),
         .storage = line_settings_.data()},
    };
    for (u32 index = 0; index < bank_count; ++index) {
        Bank& bank = banks_[index];
        rows.insert(rows.end(), {
            {.name = "ITR", .offset = in_bank(ITR, index),
             .read = [&bank](const auto&) { return bank.levels; }},
            {.name = "MIR", .offset = in_bank(MIR, index), .reset = whole_register, .storage = &bank.masked},
            {.name = "MIR_CLEAR", .offset = in_bank(MIR_CLEAR, index),
             .write = [&bank](const auto& access) { bank.masked &= ~access.value; }},
            {.name = "MIR_SET", .offset = in_bank(MIR_SET, index),
             .write = [&bank](const auto& access) { bank.masked |= access.value; }},
            {.name = "PENDING_IRQ", .offset = in_bank(PENDING_IRQ, index),
             .read = [&bank](const auto&) { return bank.pending(); }},
        });
    }
    // clang-format on
    return rows;
}

sc_core::sc_in<bool>& OmapIntc::input(unsigned line) {
    if (line >= line_count || inputs_.contains(line)) {
        throw Error("{} has no free line {}", basename(), line);
    }
    const auto on_level = [this, line](bool level) { set_input(line, level); };
    auto& added = inputs_[line];
    added = std::make_unique<InputLine>(fmt::format("{}_input{}", basename(), line).c_str(), on_level);
    return added->port();
}

void OmapIntc::set_input(unsigned line, bool level) {
    Bank& bank = banks_[line / lines_per_bank];
    const unsigned position = line % lines_per_bank;
    if (level != test_bit(bank.levels, position)) {
        bank.levels ^= bit(position);
        PMUSIM_DEVICE_LOG(table_.log(), debug, "interrupt {} {}{}", line,
                          level ? "becomes pending" : "is no longer pending",
                          level && test_bit(bank.masked, position) ? ", but is masked" : "");
    }
    update_irq();
}

void OmapIntc::write_control(u32 value) {
    if ((value & CONTROL_NEWIRQAGR) != 0 && active_line_) {
        PMUSIM_DEVICE_LOG(table_.log(), debug, "interrupt {} is ended", *active_line_);
        active_line_.reset();
    }
}

u32 OmapIntc::read_sir_irq() const {
    const bool valid = active_line_ && test_bit(banks_[*active_line_ / lines_per_bank].pending(),
                                                *active_line_ % lines_per_bank);
    return active_line_.value_or(0) | (valid ? 0 : SIR_IRQ_SPURIOUSIRQFLAG.mask());
}

// A lower value is a higher priority, and the higher line wins a tie. No threshold masks priority 0.
std::optional<unsigned> OmapIntc::highest_priority_pending() const {
    std::optional<unsigned> best;
    u64 priority_limit = std::max(threshold_, 1U) - 1;
    for (unsigned index = 0; index < bank_count; ++index) {
        for_each_bit(banks_[index].pending(), [&](unsigned position) {
            const unsigned line = index * lines_per_bank + position;
            if (const u64 priority = ILR_PRIORITY.of(line_settings_[line]); priority <= priority_limit) {
                priority_limit = priority;
                best = line;
            }
        });
    }
    return best;
}

void OmapIntc::update_irq() {
    if (!active_line_) {
        active_line_ = highest_priority_pending();
        if (active_line_) {
            PMUSIM_DEVICE_LOG(table_.log(), debug, "interrupt {} is signalled to the CPU", *active_line_);
        }
    }
    irq_.drive(active_line_.has_value());
}

}  // namespace pmusim
