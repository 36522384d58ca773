#pragma once

#include "base/bits.hpp"

/// Defines the registers and fields of ARM's Generic Interrupt Controller, versions 1 and 2.
namespace pmusim::gic {

inline constexpr unsigned first_ppi = 16;  // The IDs below this are SGIs.
inline constexpr unsigned first_spi = 32;
inline constexpr unsigned id_limit = 1020;
inline constexpr unsigned spurious_id = 1023;
inline constexpr unsigned max_cpus = 8;

inline constexpr u32 distributor_size = 0x1000;
inline constexpr u32 GICD_CTLR = 0x000;
inline constexpr u32 GICD_TYPER = 0x004;
// These arrays have a bit for each interrupt.
inline constexpr u32 GICD_ISENABLER = 0x100;
inline constexpr u32 GICD_ICENABLER = 0x180;
inline constexpr u32 GICD_ISPENDR = 0x200;
inline constexpr u32 GICD_ICPENDR = 0x280;
inline constexpr u32 GICD_ISACTIVER = 0x300;  // read-only in version 1
inline constexpr u32 GICD_ICACTIVER = 0x380;  // version 2
// These arrays have a byte for each interrupt.
inline constexpr u32 GICD_IPRIORITYR = 0x400;
inline constexpr u32 GICD_ITARGETSR = 0x800;
// GICD_ICFGR has two bits for each interrupt. The upper one is set if the interrupt is edge-triggered.
inline constexpr u32 GICD_ICFGR = 0xc00;
inline constexpr u32 GICD_SGIR = 0xf00;
// These two arrays of version 2 have a byte of source CPUs for each SGI.
inline constexpr u32 GICD_CPENDSGIR = 0xf10;
inline constexpr u32 GICD_SPENDSGIR = 0xf20;
inline constexpr u32 GICD_PIDR2 = 0xfe8;

inline constexpr u32 GICD_CTLR_ENABLE = bit(0);
inline constexpr Field GICD_TYPER_IT_LINES{4, 0};  // number of words of 32 interrupts, less one
inline constexpr Field GICD_TYPER_CPUS{7, 5};      // number of CPUs, less one
inline constexpr Field GICD_SGIR_ID{3, 0};
inline constexpr Field GICD_SGIR_TARGETS{23, 16};
inline constexpr Field GICD_SGIR_FILTER{25, 24};
inline constexpr Field GICD_PIDR2_ARCH_REV{7, 4};

enum class SgiFilter : u8 { listed, others, self };

inline constexpr u32 cpu_interface_size_v1 = 0x100;
inline constexpr u32 cpu_interface_size_v2 = 0x2000;
inline constexpr u32 GICC_CTLR = 0x00;
inline constexpr u32 GICC_PMR = 0x04;
inline constexpr u32 GICC_BPR = 0x08;
inline constexpr u32 GICC_IAR = 0x0c;
inline constexpr u32 GICC_EOIR = 0x10;
inline constexpr u32 GICC_RPR = 0x14;
inline constexpr u32 GICC_HPPIR = 0x18;
inline constexpr u32 GICC_IIDR = 0xfc;
inline constexpr u32 GICC_DIR = 0x1000;  // version 2

inline constexpr u32 GICC_CTLR_ENABLE = bit(0);
/// With this bit of version 2, GICC_EOIR only drops the priority, and GICC_DIR deactivates the interrupt.
inline constexpr u32 GICC_CTLR_EOI_MODE = bit(9);
inline constexpr Field GICC_BPR_POINT{2, 0};
inline constexpr Field GICC_IAR_ID{9, 0};
inline constexpr Field GICC_IAR_SOURCE{12, 10};  // the CPU that sent an SGI
inline constexpr Field GICC_IIDR_IMPLEMENTER{11, 0};
inline constexpr Field GICC_IIDR_ARCH_VERSION{19, 16};

}  // namespace pmusim::gic
