#include "interrupts/omap_intc.hpp"

#include "base/error.hpp"

namespace pmusim {

using namespace omap_intc;

OmapIntc::OmapIntc(const sc_core::sc_module_name& name)
    : sc_module(name), table_(window_size, registers(), {.after_write = [this] { update_irq(); }}) {}

std::vector<Register> OmapIntc::registers() {
    using Request = const RegisterAccess&;
    // clang-format off
    std::vector<Register> rows = {
        {.name = "SIR_IRQ", .offset = SIR_IRQ, .read = [this](Request) { return active_line(); }},
        {.name = "CONTROL", .offset = CONTROL, .writable = CONTROL_NEWIRQAGR,
         .write = [this](Request request) { chosen_ = request.value != 0 ? std::nullopt : chosen_; }},
        {.name = "THRESHOLD", .offset = THRESHOLD, .reset = THRESHOLD_DISABLED,
         .writable = THRESHOLD_DISABLED, .storage = &threshold_},
        {.name = "ILR", .offset = ILR, .count = line_count, .writable = ILR_PRIORITY.mask(),
         .storage = line_settings_.data()},
    };
    for (u32 index = 0; index < bank_count; ++index) {
        Bank& bank = banks_[index];
        rows.insert(rows.end(), {
            {.name = "ITR", .offset = in_bank(ITR, index), .read = [&bank](Request) { return bank.levels; }},
            {.name = "MIR", .offset = in_bank(MIR, index), .reset = whole_register, .storage = &bank.masked},
            {.name = "MIR_CLEAR", .offset = in_bank(MIR_CLEAR, index),
             .write = [&bank](Request request) { bank.masked &= ~request.value; }},
            {.name = "MIR_SET", .offset = in_bank(MIR_SET, index),
             .write = [&bank](Request request) { bank.masked |= request.value; }},
            {.name = "PENDING_IRQ", .offset = in_bank(PENDING_IRQ, index),
             .read = [&bank](Request) { return bank.pending(); }},
        });
    }
    // clang-format on
    return rows;
}

sc_core::sc_in<bool>& OmapIntc::input(unsigned line) {
    if (line >= line_count || inputs_.contains(line)) {
        throw Error("{} has no free line {}", basename(), line);
    }
    const auto on_level = [this, line](bool level) {
        u32& levels = banks_[line / lines_per_bank].levels;
        const u32 mask = bit(line % lines_per_bank);
        levels = level ? levels | mask : levels & ~mask;
        update_irq();
    };
    auto& added = inputs_[line];
    added = std::make_unique<InputLine>(fmt::format("{}_input{}", basename(), line).c_str(), on_level);
    return added->port();
}

u32 OmapIntc::active_line() const {
    const bool valid =
        chosen_ && test_bit(banks_[*chosen_ / lines_per_bank].pending(), *chosen_ % lines_per_bank);
    return chosen_.value_or(0) | (valid ? 0 : SIR_IRQ_SPURIOUSIRQFLAG.mask());
}

// Lower values are more urgent, and among equals the higher line is. No threshold holds back priority 0.
std::optional<unsigned> OmapIntc::most_urgent() const {
    std::optional<unsigned> best;
    u64 least_urgent_allowed = std::max(threshold_, 1U) - 1;
    for (unsigned index = 0; index < bank_count; ++index) {
        for_each_bit(banks_[index].pending(), [&](unsigned position) {
            const unsigned line = index * lines_per_bank + position;
            if (const u64 priority = ILR_PRIORITY.of(line_settings_[line]);
                priority <= least_urgent_allowed) {
                least_urgent_allowed = priority;
                best = line;
            }
        });
    }
    return best;
}

void OmapIntc::update_irq() {
    if (!chosen_) {
        chosen_ = most_urgent();
    }
    irq_.drive(chosen_.has_value());
}

}  // namespace pmusim
