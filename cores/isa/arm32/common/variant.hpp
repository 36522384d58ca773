#pragma once

namespace pmusim {

/// A variant lists the optional parts of ARMv7-A that a core has. A Cortex-A9 with its media engine has them
/// all.
struct Arm32Variant {
    /// The FPU is a VFPv3-D32.
    bool has_fpu = true;
    bool has_neon = true;
    /// The core can convert to and from half precision.
    bool has_half_precision = true;
};

}  // namespace pmusim
