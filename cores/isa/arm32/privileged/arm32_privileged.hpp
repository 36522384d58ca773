#pragma once

#include "cores/isa/arm32/arm32.hpp"
#include "cores/isa/arm32/privileged/modes.hpp"
#include "cores/isa/arm32/privileged/short_descriptors.hpp"
#include "cores/privileged/architecture.hpp"

namespace pmusim {

namespace arm32::system {

/// The detail of a TrapKind::system_operation.
enum class Operation : u8 {
    /// To scratch::target, with the CPSR that is in scratch::operand.
    exception_return,
    /// MSR or CPS has entered user mode.
    leave_privilege,
    wait_for_interrupt,
    wait_for_event,
    send_event,
    secure_monitor_call,
    hypervisor_call,
};

/// Which of the two kinds of instruction CPACR and FPEXC allow in the current mode.
inline constexpr Slot extension_access_slot = slot::first_special + 4;
inline constexpr u64 allows_vfp = bit(0);
inline constexpr u64 allows_simd = bit(1);

}  // namespace arm32::system

/// The privileged side of ARMv7-A, in Non-secure state. The firmware that SMC reaches is the board's.
class Arm32Privileged final : public PrivilegedArchitecture {
public:
    Arm32Privileged(PrivilegedServices& services, const CoreIdentity& identity, const Arm32Variant& variant);

    const InstructionSet& instruction_set() const override { return instruction_set_; }
    /// Bit 0 of `entry` selects Thumb.
    void reset(u64 entry) override;
    Walk walk(u64 address, Access access, Level level) const override;
    void take(const Trap& trap) override;
    void take(const Abort& abort) override;
    std::optional<u64> read_register(SystemRegister id, Level level) override;
    bool write_register(SystemRegister id, u64 value, Level level) override;

    /// Call it after a debugger has written the CPSR.
    void update_context();

    // The rest is for ops.

    PrivilegedServices& services() const { return services_; }
    const CoreIdentity& identity() const { return identity_; }
    const arm32::system::ControlRegisters& controls() const { return controls_; }
    void write(const arm32::system::ControlRegister& target, u32 value);
    /// Leaves the answer in PAR.
    void translate_address(u32 address, Access access, Level level);
    /// Whether CPACR lets the current mode use coprocessors 10 and 11.
    bool may_use_extensions() const;

private:
    struct Exception;

    void enter(const Exception& exception);
    void enter_abort(Access access, u32 address, u32 status);
    void finish(arm32::system::Operation operation);
    void return_from_exception();
    void call_firmware(Conduit conduit);
    [[noreturn]] void refuse(std::string_view what) const;

    PrivilegedServices& services_;
    CoreIdentity identity_;
    Arm32 instruction_set_;
    arm32::system::ControlRegisters controls_;
};

}  // namespace pmusim
