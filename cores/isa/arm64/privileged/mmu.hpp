#pragma once

#include "cores/isa/arm64/privileged/registers.hpp"
#include "cores/privileged/architecture.hpp"
#include "cores/privileged/services.hpp"

namespace pmusim::arm64 {

/// Stage 1 of the EL1&0 regime, with a Cortex-A53's granules of 4 and 64 KiB.
class Mmu {
public:
    Mmu(const RegisterValues& registers, const PrivilegedServices& memory)
        : registers_(registers), memory_(memory) {}

    Walk walk(u64 address, Access access, Level level) const;
    /// What an AT instruction leaves in PAR_EL1.
    u64 par_of(u64 address, Access access, Level level) const;
    u16 address_space_id() const;
    /// Cuts an ASID to the size that is in use.
    u16 fit_address_space_id(u64 asid) const;

private:
    /// The tables of one half of the address space.
    struct Regime {
        u64 table = 0;
        unsigned address_bits = 0;
        unsigned granule_shift = 0;
    };

    /// Empty if the address lies in neither half, or if walks in its half are disabled.
    std::optional<Regime> regime_of(u64 address) const;
    bool fits_output(u64 physical_address) const;
    /// `tables` are the descriptors that led to `leaf`, ORed together.
    bool permits(u64 leaf, u64 tables, Access access, Level level) const;

    const RegisterValues& registers_;
    const PrivilegedServices& memory_;
};

}  // namespace pmusim::arm64
