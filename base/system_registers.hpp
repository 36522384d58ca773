#pragma once

#include <optional>

#include "base/events.hpp"

namespace pmusim {

/// Identifies a register that an instruction names by its encoding, as opposed to one that has an address.
enum class SystemRegister : u32 {};

/// Returns the register that `MRC p15, op1, Rt, CRn, CRm, op2` reads and MCR writes.
constexpr SystemRegister cp15_register(u32 op1, u32 crn, u32 crm, u32 op2) {
    return SystemRegister{1U << 16 | op1 << 11 | crn << 7 | crm << 3 | op2};
}

/// Returns the register that MRS and MSR call `S<op0>_<op1>_<CRn>_<CRm>_<op2>`.
constexpr SystemRegister aarch64_register(u32 op0, u32 op1, u32 crn, u32 crm, u32 op2) {
    return SystemRegister{2U << 16 | op0 << 14 | op1 << 11 | crn << 7 | crm << 3 | op2};
}

/// Returns the register that `MFC0 Rt, number, select` reads and MTC0 writes.
constexpr SystemRegister cp0_register(u32 number, u32 select) {
    return SystemRegister{3U << 16 | number << 3 | select};
}

/// An owner of system registers implements this. It returns nullopt or false for a register that it lacks, or
/// that `level` may not access. If no owner accepts an access, the instruction is undefined.
class SystemRegisters {
public:
    virtual ~SystemRegisters() = default;

    virtual std::optional<u64> read_register(SystemRegister id, Level level) = 0;
    virtual bool write_register(SystemRegister id, u64 value, Level level) = 0;
};

}  // namespace pmusim
