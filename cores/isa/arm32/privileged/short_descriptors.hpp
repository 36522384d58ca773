#pragma once

#include "base/events.hpp"
#include "base/translation.hpp"
#include "cores/isa/arm32/privileged/control_registers.hpp"
#include "cores/privileged/services.hpp"

/// VMSAv7's short-descriptor translation tables.
namespace pmusim::arm32::system {

inline constexpr u32 supersection_size = 16 << 20;

/// The FS field of DFSR and IFSR.
enum class FaultStatus : u8 {
    none = 0b0000,
    alignment = 0b0001,
    debug_event = 0b0010,
    section_access_flag = 0b0011,
    section_translation = 0b0101,
    page_access_flag = 0b0110,
    page_translation = 0b0111,
    external_abort = 0b1000,
    section_domain = 0b1001,
    page_domain = 0b1011,
    first_level_abort = 0b1100,
    section_permission = 0b1101,
    second_level_abort = 0b1110,
    page_permission = 0b1111,
};

/// What a walk found. After a fault only the domain means anything, and only if the walk got that far.
struct Translation {
    FaultStatus fault = FaultStatus::none;
    u32 domain = 0;
    u32 physical_address = 0;
    /// Where the last descriptor is.
    u32 descriptor = 0;
    /// Of the page or section.
    u32 size = page_size;
    bool global = true;
};

/// With the MMU off, every address is its own translation.
Translation walk_tables(const PrivilegedServices& memory, const ControlRegisters& controls, u32 address,
                        Access access, Level level);

}  // namespace pmusim::arm32::system
