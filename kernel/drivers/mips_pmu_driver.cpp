#include <algorithm>
#include <utility>

#include "interrupts/mips_cp0_registers.hpp"
#include "kernel/drivers/counter_driver.hpp"
#include "kernel/drivers/pmu_drivers.hpp"
#include "pmu/mips_pmu_registers.hpp"

namespace pmusim {
namespace {

using namespace mips_pmu;
using Version = PmuDriverSettings::MipsVersion;

/// Models Linux's arch/mips/kernel/perf_event_mipsxx.c. The hardware has no master enable, so the driver
/// keeps a copy of each control word. The control word of a started event reaches the hardware only when the
/// PMU resumes.
class MipsPmuDriver final : public CounterDriver {
public:
    using CounterDriver::CounterDriver;

    /// Models Linux's `mipsxx_pmu_handle_shared_irq`.
    bool handle_interrupt(CpuServices& cpu, OverflowHandler& handler) override {
        Processor& processor = cpu.processor();
        if ((processor.read_system_register(mips_cp0::Cause) & mips_cp0::Cause_PCI) == 0) {
            return false;
        }
        pause(cpu);
        cpu.run(Routine::pmu_interrupt);
        for (unsigned counter = counter_count_; counter-- > 0;) {
            PerfEvent* event = counters_of(processor).events[counter];
            if (event != nullptr && acknowledge(processor, counter)) {
                handle_overflow(cpu, *event, handler);
            }
        }
        resume(cpu);
        return true;
    }

    /// Models Linux's `validate_group` for MIPS. It looks for a counter for every member, and finds none for
    /// a software event.
    bool accepts_group(std::span<PerfEvent* const> members) const override {
        return std::ranges::all_of(members, [&](const PerfEvent* event) { return event->driver == this; }) &&
               has_room(members, std::nullopt);
    }

    bool times_its_handler() const override { return false; }
    /// Models Linux's `mipspmu_disable` and `pause_local_counters`.
    void pause(CpuServices& cpu) override {
        write_controls(cpu.processor(), ~PerfCtl_enables);
        note_paused(cpu, true);
    }

    /// Models Linux's `mipspmu_enable` and `resume_local_counters`.
    void resume(CpuServices& cpu) override {
        write_controls(cpu.processor(), ~u32{0});
        note_paused(cpu, false);
    }

private:
    struct Shadow {
        u32 control = 0;
        /// The old driver counts in the hardware's low 31 bits, and keeps bit 31 here.
        u64 top_bit = 0;
    };

    Shadow& shadow_of(const Processor& cpu, unsigned counter) { return shadows_[cpu.index()][counter]; }
    u64 top_bit() const { return bit(width_ - 1); }
    /// Returns whether to act as the old driver, of Linux 2.6.37. That driver knows only 32-bit counters, so
    /// wider ones always get the merged driver.
    bool is_old() const { return settings().mips_version == Version::old && width_ == counter_bits(false); }
    u64 longest_period() const { return low_mask(is_old() ? width_ : width_ - 1); }

    /// Models Linux's `n_counters` and `reset_counters`.
    void reset(Processor& cpu) override {
        shadows_.resize(std::max<std::size_t>(shadows_.size(), cpu.index() + 1));
        unsigned counter = 0;
        for (bool another = true; another; ++counter) {
            const u64 control = cpu.read_system_register(PerfCtl(counter));
            another = (control & PerfCtl_M) != 0;
            width_ = counter_bits((control & PerfCtl_W) != 0);
            cpu.write_system_register(PerfCtl(counter), 0);
            cpu.write_system_register(PerfCnt(counter), 0);
        }
        counter_count_ = counter;
    }

    /// Models Linux's `mipsxx_pmu_map_raw_event` and `octeon_pmu_map_raw_event`.
    u32 code_of_raw(u64 config) const override {
        return config % (settings().even_odd ? 2 * odd_event : odd_event);
    }
    std::optional<Refusal> check(const PerfEvent& /*event*/) const override { return std::nullopt; }
    /// Models the default period that Linux's `__hw_perf_event_init` sets.
    u64 counting_period(const PerfEvent& /*event*/) const override { return longest_period(); }

    /// Takes the highest counter that suits the event, and moves no other event. An event that fits anywhere
    /// can therefore block one that does not. Models Linux's `mipsxx_pmu_alloc_counter`.
    u32 choose_counters(const PerfEvent& event, u32 used) const override {
        constexpr u32 even_counters = 0b0101;
        u32 available = low_mask(counter_count_) & ~used;
        if (settings().even_odd && !settings().either_counter.contains(event.code % odd_event)) {
            available &= (event.code & odd_event) != 0 ? ~even_counters : even_counters;
        }
        return std::bit_floor(available);
    }

    /// Models Linux's `mipsxx_pmu_enable_event`.
    void enable(Processor& cpu, const PerfEvent& event) override {
        const Levels levels = event.attributes.levels;
        shadow_of(cpu, event.counter()).control = PerfCtl_Event.with(event.code % odd_event) | PerfCtl_IE |
                                                  (levels.user ? PerfCtl_U : 0) |
                                                  (levels.kernel ? PerfCtl_K | PerfCtl_EXL : 0);
    }

    /// Models Linux's `mipsxx_pmu_disable_event`.
    void disable(Processor& cpu, const PerfEvent& event) override {
        u32& control = shadow_of(cpu, event.counter()).control;
        control &= ~PerfCtl_enables;
        cpu.write_system_register(PerfCtl(event.counter()), control);
    }

    /// Writes each counter's saved control word, with only the bits of `mask`.
    void write_controls(Processor& cpu, u32 mask) {
        for (unsigned counter = 0; counter < counter_count_; ++counter) {
            cpu.write_system_register(PerfCtl(counter), shadow_of(cpu, counter).control & mask);
        }
    }

    /// Models the second half of Linux's `mipspmu_event_set_period`.
    void load(Processor& cpu, PerfEvent& event) override {
        const u64 until_overflow = std::min(static_cast<u64>(event.period_left), longest_period());
        if (is_old()) {
            event.previous_reading = bit(width_) - until_overflow;
            shadow_of(cpu, event.counter()).top_bit = event.previous_reading & top_bit();
        } else {
            event.previous_reading = top_bit() - until_overflow;
            // A period that is too long for the counter is cut short.
            event.period_left = static_cast<i64>(until_overflow);
        }
        cpu.write_system_register(PerfCnt(event.counter()), event.previous_reading & ~top_bit());
    }

    /// Models the subtraction in Linux's `mipspmu_event_update`.
    u64 read_growth(Processor& cpu, PerfEvent& event, bool /*flagged_overflow*/) override {
        u64 reading = cpu.read_system_register(PerfCnt(event.counter()));
        if (is_old()) {
            reading += shadow_of(cpu, event.counter()).top_bit;
            return (reading - std::exchange(event.previous_reading, reading)) & low_mask(width_);
        }
        // The top bit is set at every overflow. With this defect the 32 bits pass through a signed integer,
        // so the growth is 2^32 too low and the period never seems to end.
        if (settings().mips_version == Version::sign_extending) {
            reading = sign_extend(reading, width_);
        }
        return reading - std::exchange(event.previous_reading, reading);
    }

    /// Returns whether the counter has overflowed. The old driver also clears the top bit, and toggles its
    /// own copy of it. Models the test of each counter in Linux's `mipsxx_pmu_handle_shared_irq`.
    bool acknowledge(Processor& cpu, unsigned counter) {
        const u64 reading = cpu.read_system_register(PerfCnt(counter));
        const bool requests = (reading & top_bit()) != 0;
        if (!requests || !is_old()) {
            return requests;
        }
        cpu.write_system_register(PerfCnt(counter), reading & ~top_bit());
        u64& kept = shadow_of(cpu, counter).top_bit;
        kept ^= top_bit();
        return kept == 0;
    }

    unsigned counter_count_ = 0;
    unsigned width_ = counter_bits(false);
    std::deque<std::array<Shadow, most_counters>> shadows_;
};

}  // namespace

std::unique_ptr<PmuDriver> make_mips_pmu_driver(const PmuDriverSettings& settings, const Platform::Pmu& pmu) {
    return std::make_unique<MipsPmuDriver>(settings, pmu);
}

}  // namespace pmusim
