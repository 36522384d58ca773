#pragma once

#include <optional>

#include "base/clock.hpp"
#include "base/event_source.hpp"
#include "base/system_registers.hpp"
#include "cores/instruction/instruction_set.hpp"
#include "cores/instruction/trap.hpp"

namespace pmusim {

struct Instrumentation;

/// A stretch of kernel code that is described by its cost instead of being executed. Its events are spread
/// evenly over its cycles.
struct KernelWork {
    const EventCounts& cost;
    /// Its number among the kernel's routines. Without one, it goes with the last that had one.
    std::optional<u32> routine;
    u64 cycles_done = 0;

    bool finished() const { return cycles_done == cost[Event::cycles]; }
};

/// A core as the kernel model sees it. Calls that take simulated time let other cores and devices run.
class Processor : public EventSource {
public:
    virtual unsigned index() const = 0;
    /// True time, for the journal only: a kernel reads its clock source instead.
    virtual Picoseconds now() const = 0;
    virtual Instrumentation& probe() = 0;

    /// Those of the user program, which continues from them when the sink returns.
    virtual Registers& registers() = 0;
    virtual void set_instruction_set(const InstructionSet& instruction_set) = 0;
    /// The translator must live until another is set.
    virtual void set_address_space(const Translator& translator) = 0;
    /// Forgets this core's translations of [start, end) in one address space. Needed when a mapping goes or
    /// loses a right; a fault is never remembered.
    virtual void flush_translations(u16 address_space_id, u64 start, u64 end) = 0;

    /// Takes time. Returns with the work unfinished if `interruptible` and an interrupt is pending.
    virtual void spend(KernelWork& work, bool interruptible) = 0;
    /// Lets the core itself spend what TrapKind::emulated_float costs, from the exception to the return,
    /// whenever no interrupt or overflow can come meanwhile. The kernel then does not hear of the trap.
    virtual void delegate_emulation(const EventCounts& cost, u32 routine) = 0;
    /// Counts one event in kernel mode, in no time.
    virtual void count(Event event) = 0;
    virtual bool interrupt_pending() = 0;
    /// Stops the clock, and so the cycle counter, until an interrupt is pending.
    virtual void wait_for_interrupt() = 0;
    /// Stops this core for good.
    virtual void halt() = 0;

    // Each of these takes time.
    virtual u32 read_device(u64 address) = 0;
    virtual void write_device(u64 address, u32 value) = 0;
    virtual u64 read_system_register(SystemRegister id) = 0;
    virtual void write_system_register(SystemRegister id, u64 value) = 0;
};

/// Where a core goes when it leaves user mode. It runs on that core's thread.
class ExceptionSink {
public:
    virtual ~ExceptionSink() = default;

    /// Each returns when the core's registers hold a user program to run.
    virtual void reset() = 0;
    virtual void take(const Trap& trap) = 0;
};

}  // namespace pmusim
