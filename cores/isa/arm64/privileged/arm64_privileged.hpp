#pragma once

#include <memory>

#include "cores/isa/arm64/privileged/instructions.hpp"
#include "cores/isa/arm64/privileged/mmu.hpp"

namespace pmusim::arm64 {

/// EL0 and EL1 of a Cortex-A53: PSTATE, exceptions and system registers.
class System final : public PrivilegedArchitecture {
public:
    System(PrivilegedServices& services, const CoreIdentity& identity, bool has_crypto);

    const InstructionSet& instruction_set() const override { return instructions_; }
    void reset(u64 entry) override;
    Walk walk(u64 address, Access access, Level level) const override {
        return mmu_.walk(address, access, level);
    }
    void take(const Trap& trap) override;
    void take(const Abort& abort) override;
    std::optional<u64> read_register(SystemRegister id, Level level) override;
    bool write_register(SystemRegister id, u64 value, Level level) override;

    /// As SPSR_EL1 would hold it.
    u32 pstate() const;

    // For the instructions.
    PrivilegedServices& services() const { return services_; }
    const CoreIdentity& identity() const { return identity_; }
    const Mmu& mmu() const { return mmu_; }
    u64 value_of(Register name) const { return values_[name]; }
    /// Changes the writable bits, and nothing else.
    void store(Register name, u64 value) {
        const u64 writable = register_rows[name].writable;
        values_[name] = (values_[name] & ~writable) | (value & writable);
    }

private:
    enum class Vector : u16 { synchronous = 0x000, irq = 0x080 };

    Level level() const { return values_[CurrentEL] != 0 ? Level::kernel : Level::user; }
    /// To one of the values of PSTATE.M.
    void switch_to(u64 target);
    void apply_controls();
    void enter(Vector vector, std::optional<Event> cause = std::nullopt);
    void raise(u64 syndrome, std::optional<Event> cause = std::nullopt);
    void finish(Operation operation);
    /// For an instruction that has completed, but must be reported as if it had not.
    void refuse_last(u64 syndrome);
    void return_from_exception();

    PrivilegedServices& services_;
    CoreIdentity identity_;
    PrivilegedInstructions instructions_;
    RegisterValues values_{};
    /// While it is not the one in use. So is SP_EL0 among `values_`.
    u64 sp_el1_ = 0;
    Mmu mmu_{values_, services_};
};

std::unique_ptr<PrivilegedArchitecture> make_system(PrivilegedServices& services,
                                                    const CoreIdentity& identity, bool has_crypto);

}  // namespace pmusim::arm64
