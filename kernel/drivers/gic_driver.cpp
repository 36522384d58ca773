#include "kernel/drivers/gic_driver.hpp"

#include "interrupts/gic_registers.hpp"

namespace pmusim {
namespace {

// All interrupts but the NMI have the same priority, so none of them preempts another.
constexpr u32 nmi_priority = 0x20;
constexpr u32 nmi_threshold = 0x60;
constexpr u32 common_priority = 0xa0;
constexpr u32 priority_threshold = 0xf0;
constexpr unsigned register_bits = 32;
constexpr unsigned byte_bits = 8;

}  // namespace

void GicDriver::start(Processor& cpu) {
    cpu.write_device(addresses_.distributor + gic::GICD_CTLR, gic::GICD_CTLR_ENABLE);
    cpu.write_device(addresses_.cpu_interface + gic::GICC_PMR, priority_threshold);
    cpu.write_device(addresses_.cpu_interface + gic::GICC_CTLR, gic::GICC_CTLR_ENABLE);
}

void GicDriver::set_field(Processor& cpu, u32 array, u32 line, unsigned width, u32 value) const {
    const unsigned position = line * width;
    const u64 address = addresses_.distributor + array + position / register_bits * sizeof(u32);
    const Field field{position % register_bits + width - 1, position % register_bits};
    cpu.write_device(address, (cpu.read_device(address) & ~field.mask()) | field.with(value));
}

bool GicDriver::is_private(u32 line) const {
    return line < gic::first_spi;
}

void GicDriver::enable(Processor& cpu, u32 line) {
    set_field(cpu, gic::GICD_IPRIORITYR, line, byte_bits, common_priority);
    if (!is_private(line)) {
        set_affinity(cpu, line, cpu.index());
    }
    set_field(cpu, gic::GICD_ISENABLER, line, 1, 1);
}

void GicDriver::disable(Processor& cpu, u32 line) {
    cpu.write_device(addresses_.distributor + gic::GICD_ICENABLER + line / register_bits * sizeof(u32),
                     bit(line % register_bits));
}

void GicDriver::make_nmi(Processor& cpu, u32 line) {
    set_field(cpu, gic::GICD_IPRIORITYR, line, byte_bits, nmi_priority);
}

void GicDriver::mask_all_but_nmi(Processor& cpu, bool masked) {
    cpu.write_device(addresses_.cpu_interface + gic::GICC_PMR, masked ? nmi_threshold : priority_threshold);
}

void GicDriver::set_affinity(Processor& cpu, u32 line, unsigned target) {
    set_field(cpu, gic::GICD_ITARGETSR, line, byte_bits, bit(target));
}

std::optional<InterruptController::Claim> GicDriver::claim(Processor& cpu) {
    const u32 acknowledged = cpu.read_device(addresses_.cpu_interface + gic::GICC_IAR);
    const auto id = static_cast<u32>(gic::GICC_IAR_ID.of(acknowledged));
    if (id >= gic::id_limit) {
        return std::nullopt;
    }
    return Claim{id, acknowledged};
}

void GicDriver::finish(Processor& cpu, const Claim& claim) {
    cpu.write_device(addresses_.cpu_interface + gic::GICC_EOIR, claim.token);
}

void GicDriver::send_ipi(Processor& cpu, unsigned target) {
    cpu.write_device(addresses_.distributor + gic::GICD_SGIR,
                     gic::GICD_SGIR_TARGETS.with(bit(target)) | gic::GICD_SGIR_ID.with(reschedule_sgi));
}

}  // namespace pmusim
