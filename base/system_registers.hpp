#pragma once

#include <optional>

#include "base/events.hpp"

namespace pmusim {

/// A register that an instruction names, rather than an address.
enum class SystemRegister : u32 {};

/// MRC and MCR p15, op1, Rt, CRn, CRm, op2
constexpr SystemRegister cp15_register(u32 op1, u32 crn, u32 crm, u32 op2) {
    return SystemRegister{1U << 16 | op1 << 11 | crn << 7 | crm << 3 | op2};
}

/// MRS and MSR S<op0>_<op1>_<CRn>_<CRm>_<op2>
constexpr SystemRegister aarch64_register(u32 op0, u32 op1, u32 crn, u32 crm, u32 op2) {
    return SystemRegister{2U << 16 | op0 << 14 | op1 << 11 | crn << 7 | crm << 3 | op2};
}

/// MFC0 and MTC0 Rt, number, select
constexpr SystemRegister cp0_register(u32 number, u32 select) {
    return SystemRegister{3U << 16 | number << 3 | select};
}

/// Something that owns system registers. A register that it lacks, or that `level` may not touch, gives
/// nullopt or false; if no owner accepts the access, the instruction is undefined.
class SystemRegisters {
public:
    virtual ~SystemRegisters() = default;

    virtual std::optional<u64> read_register(SystemRegister id, Level level) = 0;
    virtual bool write_register(SystemRegister id, u64 value, Level level) = 0;
};

}  // namespace pmusim
