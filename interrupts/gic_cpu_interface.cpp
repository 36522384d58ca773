#include "interrupts/gic_cpu_interface.hpp"

#include <algorithm>

namespace pmusim {
namespace {

using namespace gic;

constexpr u8 idle_priority = 0xff;
constexpr u32 arm_jep106_code = 0x43b;

/// Returns the value by which GICC_IAR and GICC_HPPIR report the interrupt.
u32 identify(const PendingInterrupt& interrupt) {
    return GICC_IAR_ID.with(interrupt.id) | GICC_IAR_SOURCE.with(interrupt.source);
}

}  // namespace

GicCpuInterface::GicCpuInterface(const sc_core::sc_module_name& name, const GicSettings& settings,
                                 unsigned cpu, GicDistributor& distributor,
                                 const std::function<void()>& on_change)
    : sc_module(name),
      settings_(settings),
      cpu_(cpu),
      distributor_(distributor),
      on_change_(on_change),
      table_(distributor.log().for_cpu(cpu),
             settings.version >= 2 ? cpu_interface_size_v2 : cpu_interface_size_v1, registers(),
             {.after_write = on_change}) {
    SC_HAS_PROCESS(GicCpuInterface);
    SC_METHOD(drive_irq);
    sensitive << latency_alarm_.event();
    dont_initialize();
}

std::vector<Register> GicCpuInterface::registers() {
    const u32 control_bits = GICC_CTLR_ENABLE | (settings_.version >= 2 ? GICC_CTLR_EOI_MODE : 0);
    const u32 identity =
        GICC_IIDR_ARCH_VERSION.with(settings_.version) | GICC_IIDR_IMPLEMENTER.with(arm_jep106_code);
    // clang-format off
    std::vector<Register> rows = {
        {.name = "GICC_CTLR", .offset = GICC_CTLR, .writable = control_bits, .storage = &control_},
        {.name = "GICC_PMR", .offset = GICC_PMR, .writable = settings_.priority_mask(),
         .storage = &priority_mask_},
        {.name = "GICC_BPR", .offset = GICC_BPR, .reset = lowest_binary_point(),
         .writable = GICC_BPR_POINT.mask(), .storage = &binary_point_,
         .write = [this](const auto&) { binary_point_ = std::max(binary_point_, lowest_binary_point()); }},
        {.name = "GICC_IAR", .offset = GICC_IAR, .read_has_side_effect = true,
         .read = [this](const auto&) { return acknowledge(); }},
        {.name = "GICC_EOIR", .offset = GICC_EOIR,
         .write = [this](const auto& access) { end_interrupt(GICC_IAR_ID.of(access.value)); }},
        {.name = "GICC_RPR", .offset = GICC_RPR, .read = [this](const auto&) { return running_priority(); }},
        {.name = "GICC_HPPIR", .offset = GICC_HPPIR,
         .read = [this](const auto&) { return identify(distributor_.highest_priority_pending(cpu_)); }},
        {.name = "GICC_IIDR", .offset = GICC_IIDR, .reset = identity},
    };
    if (settings_.version >= 2) {
        rows.push_back({.name = "GICC_DIR", .offset = GICC_DIR, .write = [this](const auto& access) {
            distributor_.deactivate(cpu_, GICC_IAR_ID.of(access.value));
        }});
    }
    // clang-format on
    return rows;
}

// Binary point n leaves bits 7 to n + 1 to decide preemption, and they must all exist.
u32 GicCpuInterface::lowest_binary_point() const {
    return 7 - std::min(settings_.priority_bits, 7U);
}

u8 GicCpuInterface::group_priority(u8 priority) const {
    return priority & ~low_mask(binary_point_ + 1);
}

u8 GicCpuInterface::running_priority() const {
    return active_priorities_.empty() ? idle_priority : active_priorities_.back();
}

PendingInterrupt GicCpuInterface::signalled() const {
    if ((control_ & GICC_CTLR_ENABLE) == 0) {
        return {};
    }
    const PendingInterrupt interrupt = distributor_.highest_priority_pending(cpu_);
    if (!interrupt || interrupt.priority >= priority_mask_ ||
        group_priority(interrupt.priority) >= running_priority()) {
        return {};
    }
    return interrupt;
}

u32 GicCpuInterface::acknowledge() {
    const PendingInterrupt interrupt = signalled();
    if (!interrupt) {
        PMUSIM_DEVICE_LOG(table_.log(), debug, "no interrupt is left to acknowledge");
    } else {
        PMUSIM_DEVICE_LOG(table_.log(), debug, "interrupt {} is acknowledged", interrupt.id);
        distributor_.activate(cpu_, interrupt);
        active_priorities_.push_back(group_priority(interrupt.priority));
        on_change_();
    }
    return identify(interrupt);
}

void GicCpuInterface::end_interrupt(unsigned id) {
    if (id >= distributor_.id_count() || active_priorities_.empty()) {
        return;
    }
    PMUSIM_DEVICE_LOG(table_.log(), debug, "interrupt {} is ended", id);
    active_priorities_.pop_back();
    if ((control_ & GICC_CTLR_EOI_MODE) == 0) {
        distributor_.deactivate(cpu_, id);
    }
}

void GicCpuInterface::update_irq() {
    const bool requesting = static_cast<bool>(signalled());
    if (requesting == requesting_) {
        return;
    }
    requesting_ = requesting;
    if (requesting && settings_.latency != 0) {
        latency_alarm_.set(systemc_now() + settings_.latency);
    } else {
        latency_alarm_.set(never);
        drive_irq();
    }
}

void GicCpuInterface::drive_irq() {
    if (!irq_.drive(requesting_)) {
        return;
    }
    if (requesting_) {
        PMUSIM_DEVICE_LOG(table_.log(), debug, "interrupt {} is signalled to the CPU",
                          GICC_IAR_ID.of(identify(signalled())));
    } else {
        PMUSIM_DEVICE_LOG(table_.log(), debug, "the CPU's IRQ line falls");
    }
}

}  // namespace pmusim
