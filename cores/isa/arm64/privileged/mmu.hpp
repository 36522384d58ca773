#pragma once

#include "cores/isa/arm64/privileged/registers.hpp"
#include "cores/privileged/architecture.hpp"
#include "cores/privileged/services.hpp"

namespace pmusim::arm64 {

/// This class models stage 1 of the EL1&0 translation regime, with a Cortex-A53's granules of 4 and 64 KiB.
class Mmu {
public:
    Mmu(const RegisterValues& registers, const PrivilegedServices& memory)
        : registers_(registers), memory_(memory) {}

    Walk walk(u64 address, Access access, Level level) const;
    /// Returns what an AT instruction leaves in PAR_EL1.
    u64 par_of(u64 address, Access access, Level level) const;
    u16 address_space_id() const;
    /// Truncates an ASID to the size that TCR_EL1 selects.
    u16 fit_address_space_id(u64 asid) const;

private:
    /// This describes the tables of the upper or the lower virtual address range.
    struct AddressRange {
        u64 table = 0;
        unsigned address_bits = 0;
        unsigned granule_shift = 0;
    };

    /// Returns nothing if the address lies in neither range, or if walks in its range are disabled.
    std::optional<AddressRange> range_of(u64 address) const;
    bool fits_output(u64 physical_address) const;
    /// `tables` is the OR of the table descriptors that led to `leaf`.
    bool permits(u64 leaf, u64 tables, Access access, Level level) const;

    const RegisterValues& registers_;
    const PrivilegedServices& memory_;
};

}  // namespace pmusim::arm64
