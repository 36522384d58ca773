#pragma once

#include <exception>
#include <functional>
#include <vector>

#include <tlm_utils/simple_initiator_socket.h>

#include "base/systemc.hpp"
#include "cores/engine/engine.hpp"
#include "cores/processor.hpp"
#include "cores/turns.hpp"

namespace pmusim {

struct CoreSettings {
    u64 hz = 1;
    EngineSettings engine;
};

/// A core as a SystemC module. It runs ahead of SystemC's time, up to the next alarm, counter overflow or end
/// of a quantum, and comes back into step before it touches anything outside itself.
class Core final : public sc_core::sc_module, public Processor, private SystemRegisters {
public:
    Core(const sc_core::sc_module_name& name, const CoreSettings& settings, SharedMemory& memory,
         Turns& turns);

    sc_core::sc_in<bool>& irq() { return irq_; }
    tlm_utils::simple_initiator_socket<Core>& socket() { return socket_; }
    void attach_pmu(EventConsumer& counters, SystemRegisters& registers);
    /// An access goes to the first owner that accepts it.
    void attach_registers(SystemRegisters& owner) { register_owners_.push_back(&owner); }
    void set_sink(ExceptionSink& sink) { sink_ = &sink; }
    void set_debugger(CoreDebugger& debugger) { engine_.set_debugger(debugger); }
    /// For a power controller, which is told as the core stops its clock and as it starts it again.
    void watch_standby(std::function<void(bool sleeps)> watcher) { on_standby_ = std::move(watcher); }

    /// From now on the core behaves as if an interrupt were pending, so that its sink gets to run.
    void demand_attention();
    /// What ended the core's thread, if anything did. The simulation is paused then.
    std::exception_ptr failure() const { return failure_; }
    const Engine& engine() const { return engine_; }

    // For a sink that runs privileged code. All but the first are for the core's own thread.
    Engine& engine() { return engine_; }
    /// Whether an interrupt is pending and not masked.
    bool takes_interrupt();
    /// Stops the clock until one of the events.
    void sleep_until(const sc_core::sc_event_or_list& events);
    /// Runs one instruction, whose access goes to `devices`.
    std::optional<Trap> step_with_devices(DeviceAccess& devices);
    /// How long the access takes, if anything answers. The core must be in step.
    std::optional<Picoseconds> transport(u64 address, std::span<std::byte> bytes, Access access);
    void stall_for(Picoseconds time);
    /// Counts one of each event at the present level, and spends the time that it takes to refill the
    /// pipeline.
    void change_flow(EventSet events);

    const EventTotals& totals() const override { return engine_.totals(); }
    unsigned index() const override { return index_; }
    Picoseconds now() const override { return clock_.time_of(cycle_); }
    Instrumentation& probe() override { return engine_.probe(); }
    Registers& registers() override { return engine_.registers(); }
    void set_instruction_set(const InstructionSet& instruction_set) override;
    void set_address_space(const Translator& translator) override;
    void flush_translations(u16 address_space_id, u64 start, u64 end) override;
    void spend(KernelWork& work, bool interruptible) override;
    void delegate_emulation(const EventCounts& cost, u32 routine) override {
        engine_.set_emulation({cost, routine});
    }
    void count(Event event) override;
    bool interrupt_pending() override;
    void wait_for_interrupt() override;
    void halt() override;
    u32 read_device(u64 address) override;
    void write_device(u64 address, u32 value) override;
    u64 read_system_register(SystemRegister id) override;
    void write_system_register(SystemRegister id, u64 value) override;

private:
    std::optional<u64> read_register(SystemRegister id, Level level) override;
    bool write_register(SystemRegister id, u64 value, Level level) override;

    void main();

    // core_slices.cpp
    Trap run_user_code();
    /// Runs up to the first taken branch after the end of the quantum, or to something that comes sooner.
    void run_slice(Picoseconds alarm, bool in_step);
    bool may_run_on(Picoseconds alarm) const;
    /// Returns whether nothing has come up by then, so that the core can run on without coming into step.
    bool wait_for_turn();
    void run_turns_in_place();
    void begin_turn();

    void synchronise();
    u64 cycles_until(Picoseconds time) const;
    const Budget& budget(Level level);
    /// For kernel work that is about to be spent. False if it may use up an allowance.
    bool takes_from_headroom(const EventCounts& cost);
    Progress progress() const;
    /// After code that may have used up an allowance.
    void let_counters_catch_up(Level level);
    void spend_part(KernelWork& work, u64 cycles);
    /// One kernel instruction that takes `cycles`.
    void spend_instruction(u64 cycles);
    void access_word(u64 address, u32& value, Access access);
    void stall(u64 cycles);
    Level level() { return engine_.cpu().level; }

    sc_core::sc_in<bool> irq_{"irq"};
    tlm_utils::simple_initiator_socket<Core> socket_{"socket"};
    tlm::tlm_generic_payload payload_;
    sc_core::sc_event attention_;
    bool attention_demanded_ = false;
    std::function<void(bool sleeps)> on_standby_ = [](bool /*sleeps*/) {};
    std::exception_ptr failure_;

    unsigned index_;
    Clock clock_;
    /// The clock edge that the core has reached, idle ones included.
    u64 cycle_ = 0;
    u32 system_register_cycles_;
    u32 refill_cycles_;
    Engine engine_;
    Turns& turns_;
    // How the last slice ended.
    std::optional<Trap> trap_;
    bool needs_only_a_turn_ = false;
    Picoseconds turn_at_ = 0;
    /// The alarm up to which the engine's slice reaches.
    Picoseconds slice_alarm_ = 0;

    ExceptionSink* sink_ = nullptr;
    EventConsumer* counters_ = nullptr;
    std::vector<SystemRegisters*> register_owners_;
    Budget budget_;
    /// No allowance of the kernel's is used up while the sum of `events` grows by less than `left`. It saves
    /// asking the PMU at every step, and is empty when that has to be done again.
    struct Headroom {
        EventSet events = 0;
        u64 left = 0;
    } headroom_;
    EventCounts one_instruction_;
    EventCounts one_event_;
};

}  // namespace pmusim
