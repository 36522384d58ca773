#pragma once

#include "cores/processor.hpp"
#include "interrupts/cti_registers.hpp"
#include "kernel/common/platform.hpp"

namespace pmusim {

/// Unlocks a cross-trigger interface, joins its two triggers through the channel, and enables it. Models
/// `cti_unlock`, `cti_map_trigger` and `cti_enable` of Linux 3.x, which no driver of 6.1 uses.
inline void open_cti_route(Processor& cpu, const Platform::CtiRoute& route) {
    if ((cpu.read_device(route.address + cti::LOCKSTATUS) & cti::LOCKSTATUS_LOCKED) != 0) {
        cpu.write_device(route.address + cti::LOCKACCESS, cti::unlock_key);
    }
    for (const u64 offset :
         {cti::CTIINEN + route.trigger_in * sizeof(u32), cti::CTIOUTEN + route.trigger_out * sizeof(u32)}) {
        cpu.write_device(route.address + offset,
                         cpu.read_device(route.address + offset) | bit(route.channel));
    }
    cpu.write_device(route.address + cti::CTICONTROL, cti::CTICONTROL_GLBEN);
}

/// Lowers the CTI's output trigger. Models `cti_irq_ack` of Linux 3.x.
inline void acknowledge_cti(Processor& cpu, const Platform::CtiRoute& route) {
    cpu.write_device(route.address + cti::CTIINTACK, bit(route.trigger_out));
}

}  // namespace pmusim
