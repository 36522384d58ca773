#include "interrupts/cti.hpp"

#include <utility>

#include "base/error.hpp"

namespace pmusim {
namespace {

using namespace cti;

constexpr u32 all_channels = low_mask(channel_count);

}  // namespace

u32 CrossTriggerMatrix::channels_into(const Cti& receiver) const {
    u32 channels = 0;
    for (const Cti* member : members_) {
        if (member != &receiver) {
            channels |= member->channels_out();
        }
    }
    return channels;
}

void CrossTriggerMatrix::propagate() const {
    for (Cti* member : members_) {
        member->update_outputs();
    }
}

Cti::Cti(const sc_core::sc_module_name& name, CrossTriggerMatrix& matrix, std::optional<unsigned> cpu)
    : sc_module(name),
      matrix_(matrix),
      table_({Subsystem::irq, basename(), cpu}, window_size, registers(),
             {.accepts_write = [this](u32 offset) { return !locked_ || offset == LOCKACCESS; },
              .after_write = [this] { matrix_.propagate(); }}) {
    matrix_.members_.push_back(this);
}

Cti::~Cti() {
    std::erase(matrix_.members_, this);
}

std::vector<Register> Cti::registers() {
    // clang-format off
    return {
        {.name = "CTICONTROL", .offset = CTICONTROL, .writable = CTICONTROL_GLBEN, .storage = &control_},
        {.name = "CTIINTACK", .offset = CTIINTACK,
         .write = [this](const auto& access) { acknowledged_ |= access.value; }},
        {.name = "CTIAPPSET", .offset = CTIAPPSET, .writable = all_channels,
         .read = [this](const auto&) { return software_channels_; },
         .write = [this](const auto& access) { software_channels_ |= access.value; }},
        {.name = "CTIAPPCLEAR", .offset = CTIAPPCLEAR,
         .write = [this](const auto& access) { software_channels_ &= ~access.value; }},
        {.name = "CTIAPPPULSE", .offset = CTIAPPPULSE, .writable = all_channels,
         .write = [this](const auto& access) { pulse(access.value); }},
        {.name = "CTIINEN", .offset = CTIINEN, .count = trigger_count, .writable = all_channels,
         .storage = in_channels_.data()},
        {.name = "CTIOUTEN", .offset = CTIOUTEN, .count = trigger_count, .writable = all_channels,
         .storage = out_channels_.data()},
        {.name = "CTITRIGINSTATUS", .offset = CTITRIGINSTATUS, .writable = 0, .storage = &triggers_in_},
        {.name = "CTITRIGOUTSTATUS", .offset = CTITRIGOUTSTATUS, .writable = 0, .storage = &triggers_out_},
        {.name = "CTICHINSTATUS", .offset = CTICHINSTATUS,
         .read = [this](const auto&) { return matrix_.channels_into(*this); }},
        {.name = "CTICHOUTSTATUS", .offset = CTICHOUTSTATUS,
         .read = [this](const auto&) { return channels_out(); }},
        {.name = "CTIGATE", .offset = CTIGATE, .reset = all_channels, .writable = all_channels,
         .storage = &gate_},
        {.name = "LOCKACCESS", .offset = LOCKACCESS,
         .write = [this](const auto& access) { locked_ = access.value != unlock_key; }},
        {.name = "LOCKSTATUS", .offset = LOCKSTATUS,
         .read = [this](const auto&) { return LOCKSTATUS_PRESENT | (locked_ ? LOCKSTATUS_LOCKED : 0); }},
    };
    // clang-format on
}

void Cti::reset() {
    if (enabled()) {
        PMUSIM_DEVICE_LOG(table_.log(), warn, "a reset disables the CTI and clears its routing");
    }
    locked_ = true;
    control_ = software_channels_ = 0;
    gate_ = all_channels;
    in_channels_ = out_channels_ = {};
    acknowledged_ = triggers_out_;
    matrix_.propagate();
}

void Cti::check_trigger(unsigned trigger) const {
    if (trigger >= trigger_count) {
        throw Error("{} has triggers 0 to {}, and no trigger {}", basename(), trigger_count - 1, trigger);
    }
}

sc_core::sc_in<bool>& Cti::trigger_in(unsigned trigger) {
    check_trigger(trigger);
    if (inputs_[trigger]) {
        throw Error("two lines are wired to trigger in {} of {}", trigger, basename());
    }
    const std::string port_name = fmt::format("{}_trigger_in_{}", basename(), trigger);
    inputs_[trigger] = std::make_unique<InputLine>(
        port_name.c_str(), [this, trigger](bool level) { set_trigger_in(trigger, level); });
    return inputs_[trigger]->port();
}

sc_core::sc_out<bool>& Cti::trigger_out(unsigned trigger) {
    check_trigger(trigger);
    if (outputs_[trigger]) {
        throw Error("two lines are wired to trigger out {} of {}", trigger, basename());
    }
    const std::string port_name = fmt::format("{}_trigger_out_{}", basename(), trigger);
    outputs_[trigger] = std::make_unique<OutputLine>(port_name.c_str());
    return outputs_[trigger]->port();
}

void Cti::set_trigger_in(unsigned trigger, bool level) {
    if (level != test_bit(triggers_in_, trigger)) {
        triggers_in_ ^= bit(trigger);
        PMUSIM_DEVICE_LOG(table_.log(), debug, "trigger in {} {}{}", trigger, rises_or_falls(level),
                          level && !enabled() ? ", but the CTI is disabled" : "");
    }
    matrix_.propagate();
}

u32 Cti::own_channels() const {
    if (!enabled()) {
        return 0;
    }
    u32 channels = software_channels_;
    for_each_bit(triggers_in_, [&](unsigned trigger) { channels |= in_channels_[trigger]; });
    return channels;
}

void Cti::pulse(u32 channels) {
    const u32 steady = std::exchange(software_channels_, software_channels_ | channels);
    matrix_.propagate();
    software_channels_ = steady;
}

void Cti::update_outputs() {
    const u32 channels = enabled() ? own_channels() | matrix_.channels_into(*this) : 0;
    u32 raised = 0;
    for (unsigned trigger = 0; channels != 0 && trigger < trigger_count; ++trigger) {
        if ((out_channels_[trigger] & channels) != 0) {
            raised |= bit(trigger);
        }
    }
    const u32 before = triggers_out_;
    triggers_out_ = raised | (before & ~acknowledged_);
    acknowledged_ &= raised;
    for_each_bit(before ^ triggers_out_, [&](unsigned trigger) {
        const bool level = test_bit(triggers_out_, trigger);
        PMUSIM_DEVICE_LOG(table_.log(), debug, "trigger out {} {}", trigger, rises_or_falls(level));
        if (outputs_[trigger]) {
            outputs_[trigger]->drive(level);
        }
    });
}

}  // namespace pmusim
