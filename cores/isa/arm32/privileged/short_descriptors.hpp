#pragma once

#include "base/events.hpp"
#include "base/translation.hpp"
#include "cores/isa/arm32/privileged/control_registers.hpp"
#include "cores/privileged/services.hpp"

/// This header models VMSAv7's short-descriptor translation tables.
namespace pmusim::arm32::privileged {

inline constexpr u32 supersection_size = 16 << 20;

/// These are the values of the FS field of DFSR and IFSR.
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

/// A translation is the result of a table walk. After a fault, only `fault` and `domain` are valid, and
/// `domain` only if the walk reached it.
struct Translation {
    FaultStatus fault = FaultStatus::none;
    u32 domain = 0;
    u32 physical_address = 0;
    /// This is the physical address of the last descriptor that was read.
    u32 descriptor = 0;
    /// This is the size of the page or section.
    u32 size = page_size;
    bool global = true;
};

/// With the MMU off, every address is its own translation.
Translation walk_tables(const PrivilegedServices& memory, const ControlRegisters& controls, u32 address,
                        Access access, Level level);

}  // namespace pmusim::arm32::privileged
