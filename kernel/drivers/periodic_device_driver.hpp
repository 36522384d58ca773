#pragma once

#include "cores/processor.hpp"
#include "devices/periodic_device_registers.hpp"

namespace pmusim {

/// Starts the periodic device. The device is pmusim's own source of interrupt load, so Linux has no driver
/// for it.
inline void start_periodic_device(Processor& cpu, u64 address) {
    cpu.write_device(address + periodic_device::CONTROL, periodic_device::CONTROL_ENABLE);
}

/// Acknowledges the device's request, and returns whether there was one.
inline bool serve_periodic_device(Processor& cpu, u64 address) {
    const u32 status = cpu.read_device(address + periodic_device::STATUS);
    cpu.write_device(address + periodic_device::STATUS, status);
    return status != 0;
}

}  // namespace pmusim
