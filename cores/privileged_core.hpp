#pragma once

#include <functional>
#include <memory>
#include <span>

#include "cores/core.hpp"
#include "cores/privileged/architecture.hpp"
#include "cores/privileged/services.hpp"

namespace pmusim {

class PrivilegedCore;

struct BusFault {
    unsigned core = 0;
    Access access = Access::read;
    u64 physical_address = 0;
    u64 pc = 0;
};

/// A PrivilegedPlatform is the machine around the cores under `boot`. A core calls it on its own thread.
class PrivilegedPlatform {
public:
    virtual ~PrivilegedPlatform() = default;

    virtual std::span<PrivilegedCore* const> privileged_cores() = 0;
    /// This has the contract of PrivilegedServices::call_firmware().
    virtual bool call_firmware(PrivilegedCore& caller, Conduit conduit) = 0;
    /// Reports an access that nothing answered. The core takes an abort afterwards.
    virtual void note_bus_fault(const BusFault& fault) = 0;
    /// The core is about to enter an exception's vector from `pc`. `cause` is as for count_exception().
    virtual void note_exception(const PrivilegedCore& /*core*/, u64 /*pc*/, std::optional<Event> /*cause*/) {}
};

/// A PrivilegedCore runs privileged code on a core. It is the core's exception sink, and takes exceptions as
/// the architecture says. It also makes the accesses that go to devices instead of RAM. The core is off until
/// power_on().
class PrivilegedCore final : private ExceptionSink, private PrivilegedServices, private DeviceAccess {
public:
    using MakeArchitecture = std::function<std::unique_ptr<PrivilegedArchitecture>(PrivilegedServices&)>;

    /// It must be constructed during SystemC's elaboration.
    PrivilegedCore(Core& core, PrivilegedPlatform& platform, const MakeArchitecture& make_architecture);

    Core& core() const { return core_; }
    PrivilegedArchitecture& architecture() const { return *architecture_; }
    Registers& registers() override { return core_.registers(); }
    Level level() const { return context_.level; }

    bool is_on() const { return is_on_; }
    /// Resets a core that is off, and starts it with `arguments` in its first registers.
    void power_on(u64 entry, std::span<const u64> arguments = {});
    /// Must be called on the core's own thread. Returns once the core has been powered on again.
    void power_off();
    /// Must be called on the core's own thread.
    void wait_for_interrupt() override { core_.wait_for_interrupt(); }

    /// Translates an address for a debugger, as a read by the kernel would. It has no side effect.
    std::optional<u64> physical_address_of(u64 address) const;

private:
    /// This is the MMU as one privilege level sees it. It maps only RAM, so an access to a device comes back
    /// as a page fault.
    class RamTranslator final : public Translator {
    public:
        RamTranslator(const PrivilegedCore& owner, Level level) : owner_(owner), level_(level) {}

        std::optional<Mapping> translate(u64 address, Access access) const override;
        u16 address_space_id() const override { return owner_.context_.address_space_id; }

    private:
        const PrivilegedCore& owner_;
        Level level_;
    };

    void reset() override;
    void take(const Trap& trap) override;
    void take_page_fault(const Trap& trap);
    void report_bus_fault(const Trap& trap, u64 physical_address);

    bool access_device(u64 address, std::span<std::byte> bytes, unsigned element_size,
                       Access access) override;

    std::optional<u64> read_physical(u64 address, unsigned size) const override;
    void set_context(const TranslationContext& context) override;
    void invalidate_tlbs(const TlbScope& scope, Reach reach) override;
    void invalidate_instruction_caches(std::optional<u64> address, Reach reach) override;
    void maintain_data_cache(unsigned level, u32 set, u32 way, CacheOperation operation) override;
    void send_event(Reach reach) override;
    bool event_would_wake() const override;
    void count_exception(std::optional<Event> cause) override;
    void count_exception_return() override;
    void wait_for_event() override;
    bool call_firmware(Conduit conduit) override { return platform_.call_firmware(*this, conduit); }

    template <typename Visit>
    void for_each_core(Reach reach, Visit visit);
    void wait_for_power();

    Core& core_;
    MemorySystem& memory_;
    PrivilegedPlatform& platform_;
    TranslationContext context_;
    RamTranslator user_translator_{*this, Level::user};
    RamTranslator kernel_translator_{*this, Level::kernel};
    std::unique_ptr<PrivilegedArchitecture> architecture_;

    bool is_on_ = false;
    bool has_event_ = false;
    bool waits_for_event_ = false;
    sc_core::sc_event woken_;
    Alarm wfe_alarm_;
    Picoseconds wfe_timeout_ = 0;
    u64 instructions_at_wfe_ = 0;

    // These two collect the results of the instruction that Core::step_with_devices() is running.
    Picoseconds device_time_ = 0;
    std::optional<u64> unanswered_address_;
};

}  // namespace pmusim
