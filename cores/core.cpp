#include "cores/core.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace pmusim {
namespace {

/// SystemC's default is too small for a kernel model that calls the host's C library.
/// Unoptimised, every op of a chain of blocks takes frames. Otherwise hardly any of this is touched.
constexpr std::size_t thread_stack_bytes = 32 << 20;

u64 events_within(const KernelWork& work, EventSet events, u64 cycles) {
    const u64 all_cycles = work.cost[Event::cycles];
    u64 sum = 0;
    for_each_bit(events, [&](unsigned event) { sum += scale(work.cost.counts[event], cycles, all_cycles); });
    return sum;
}

/// The cycles of the work, from its start, with which the allowance is used up, or `never`.
u64 cycles_to_use_up(const KernelWork& work, const Allowance& allowance) {
    if (work.cost.sum(allowance.events) < allowance.remaining) {
        return never;
    }
    const u64 target = events_within(work, allowance.events, work.cycles_done) + allowance.remaining;
    u64 too_few = work.cycles_done;
    u64 enough = work.cost[Event::cycles];
    if (events_within(work, allowance.events, enough) < target) {
        return never;
    }
    while (enough - too_few > 1) {
        const u64 middle = std::midpoint(too_few, enough);
        (events_within(work, allowance.events, middle) < target ? too_few : enough) = middle;
    }
    return enough;
}

Error missing_register(SystemRegister id) {
    return Error(
        "the kernel found no system register {:#x}; check that board.core suits board.interrupt_controller",
        static_cast<u32>(id));
}

}  // namespace

Core::Core(const sc_core::sc_module_name& name, const CoreSettings& settings, SharedMemory& memory,
           Turns& turns)
    : sc_module(name),
      index_(settings.engine.core),
      clock_(settings.hz),
      system_register_cycles_(settings.engine.timing.of(Work::system).latency),
      refill_cycles_(settings.engine.timing.mispredict_penalty),
      engine_(settings.engine, memory, *this),
      turns_(turns) {
    turns_.core_wakes();
    SC_HAS_PROCESS(Core);
    SC_THREAD(main);
    set_stack_size(thread_stack_bytes);
    one_instruction_[Event::instructions] = 1;
}

void Core::attach_pmu(EventConsumer& counters, SystemRegisters& registers) {
    counters_ = &counters;
    attach_registers(registers);
}

void Core::demand_attention() {
    attention_demanded_ = true;
    attention_.notify(sc_core::SC_ZERO_TIME);
}

void Core::main() {
    try {
        sink_->reset();
        while (true) {
            const Trap trap = run_user_code();
            engine_.take_exception();
            sink_->take(trap);
        }
    } catch (const std::exception&) {
        failure_ = std::current_exception();
        sc_core::sc_pause();
    }
}

void Core::synchronise() {
    const Picoseconds local = now();
    const bool may_be_busy = local <= systemc_now() || wait_until(local);
    // Waiting for the least step of time lets every delta cycle run, however many there are.
    if (may_be_busy && sc_core::sc_pending_activity_at_current_time()) {
        wait_until(systemc_now() + 1);
    }
    begin_turn();
}

u64 Core::cycles_until(Picoseconds time) const {
    return time == never ? never : clock_.tick_from(time) - cycle_;
}

const Budget& Core::budget(Level level) {
    budget_.clear();
    counters_->add_allowances(level, budget_);
    if (level == Level::user && engine_.emulation().is_known()) {
        const auto users = static_cast<std::ptrdiff_t>(budget_.size());
        counters_->add_allowances(Level::kernel, budget_);
        const auto is_listed = [](const Allowance& allowance) { return allowance.levels.user; };
        budget_.erase(std::remove_if(budget_.begin() + users, budget_.end(), is_listed), budget_.end());
    }
    if (probe().functions != nullptr) {
        probe().overflows.expect(budget_, totals());
    }
    return budget_;
}

bool Core::takes_from_headroom(const EventCounts& cost) {
    if (headroom_.left == 0) {
        budget_.clear();
        counters_->add_allowances(Level::kernel, budget_);
        headroom_ = {.left = never};
        for (const Allowance& allowance : budget_) {
            headroom_ = {headroom_.events | allowance.events, std::min(headroom_.left, allowance.remaining)};
        }
    }
    headroom_.left -= std::min(headroom_.left, cost.sum(headroom_.events));
    return headroom_.left > 0;
}

Progress Core::progress() const {
    return {totals().user[Event::instructions] + totals().kernel[Event::instructions], cycle_};
}

void Core::let_counters_catch_up(Level level) {
    if (probe().functions != nullptr) {
        const Engine::Stepped last =
            level == Level::user ? engine_.last_stepped() : Engine::Stepped{probe().counts.routine()};
        probe().overflows.check(totals(), {progress(), level, last.function, last.pc});
    }
    synchronise();
    counters_->catch_up();
}

void Core::spend(KernelWork& work, bool interruptible) {
    if (work.routine) {
        probe().counts.enter_routine(*work.routine);
    }
    while (!work.finished() && !(interruptible && interrupt_pending())) {
        u64 end = work.cost[Event::cycles];
        if (interruptible) {
            end = work.cycles_done + std::min(end - work.cycles_done, cycles_until(Alarm::next()));
        }
        u64 overflow = never;
        if (!takes_from_headroom(work.cost)) {
            for (const Allowance& allowance : budget(Level::kernel)) {
                overflow = std::min(overflow, cycles_to_use_up(work, allowance));
            }
        }
        spend_part(work, std::min(end, overflow) - work.cycles_done);
        if (overflow <= end) {
            let_counters_catch_up(Level::kernel);
        }
    }
}

void Core::spend_part(KernelWork& work, u64 cycles) {
    EventCounts& totals = engine_.totals().kernel;
    const u64 all_cycles = work.cost[Event::cycles];
    if (cycles == all_cycles) {
        add_events(totals, work.cost);
    } else {
        for (std::size_t event = 0; event < event_count; ++event) {
            if (const u64 cost = work.cost.counts[event]; cost != 0) {
                totals.counts[event] += scale(cost, work.cycles_done + cycles, all_cycles) -
                                        scale(cost, work.cycles_done, all_cycles);
            }
        }
    }
    work.cycles_done += cycles;
    cycle_ += cycles;
}

void Core::spend_instruction(u64 cycles) {
    cycles = std::max<u64>(cycles, 1);
    one_instruction_[Event::cycles] = cycles;
    if (!takes_from_headroom(one_instruction_)) {
        KernelWork work{one_instruction_};
        spend(work, false);
        return;
    }
    engine_.totals().kernel[Event::cycles] += cycles;
    ++engine_.totals().kernel[Event::instructions];
    cycle_ += cycles;
}

void Core::count(Event event) {
    const auto is_used_up = [&](const Allowance& allowance) {
        return allowance.remaining == 1 && (allowance.events & set_of(event)) != 0;
    };
    one_event_[event] = 1;
    const bool overflows =
        !takes_from_headroom(one_event_) && std::ranges::any_of(budget(Level::kernel), is_used_up);
    one_event_[event] = 0;
    ++engine_.totals().kernel[event];
    if (event == Event::exceptions) {
        probe().at_last_exception = progress();
    }
    if (overflows) {
        let_counters_catch_up(Level::kernel);
    }
}

bool Core::interrupt_pending() {
    synchronise();
    return irq_.read() || attention_demanded_;
}

bool Core::takes_interrupt() {
    return interrupt_pending() && (registers().slots[slot::exception_masks] & irq_mask) == 0;
}

void Core::wait_for_interrupt() {
    while (!interrupt_pending()) {
        sleep_until(irq_.posedge_event() | attention_);
    }
}

void Core::sleep_until(const sc_core::sc_event_or_list& events) {
    const u64 asleep_at = cycle_;
    on_standby_(true);
    turns_.core_sleeps();
    engine_.memory().set_idle(true);
    wait(events);
    engine_.memory().set_idle(false);
    turns_.core_wakes();
    on_standby_(false);
    cycle_ = std::max(cycle_, clock_.tick_from(systemc_now()));
    probe().idle_cycles += cycle_ - asleep_at;
}

void Core::halt() {
    synchronise();
    turns_.core_sleeps();
    wait();  // for ever, as the thread is sensitive to nothing
}

std::optional<Picoseconds> Core::transport(u64 address, std::span<std::byte> bytes, Access access) {
    payload_.set_command(access == Access::write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
    payload_.set_address(address);
    payload_.set_data_ptr(reinterpret_cast<unsigned char*>(bytes.data()));
    payload_.set_data_length(bytes.size());
    payload_.set_streaming_width(bytes.size());
    payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
    sc_core::sc_time delay = sc_core::SC_ZERO_TIME;
    socket_->b_transport(payload_, delay);
    return payload_.is_response_error() ? std::nullopt : std::optional<Picoseconds>(delay.value());
}

void Core::access_word(u64 address, u32& value, Access access) {
    synchronise();
    const std::optional<Picoseconds> time =
        transport(address, std::as_writable_bytes(std::span(&value, 1)), access);
    if (!time) {
        throw Error("the kernel found no device register at {:#x}; check the board's addresses", address);
    }
    spend_instruction(clock_.tick_from(*time));
}

u32 Core::read_device(u64 address) {
    u32 value = 0;
    access_word(address, value, Access::read);
    return value;
}

void Core::write_device(u64 address, u32 value) {
    access_word(address, value, Access::write);
}

u64 Core::read_system_register(SystemRegister id) {
    synchronise();
    const std::optional<u64> value = read_register(id, Level::kernel);
    if (!value) {
        throw missing_register(id);
    }
    spend_instruction(system_register_cycles_);
    return *value;
}

void Core::write_system_register(SystemRegister id, u64 value) {
    synchronise();
    if (!write_register(id, value, Level::kernel)) {
        throw missing_register(id);
    }
    spend_instruction(system_register_cycles_);
}

std::optional<u64> Core::read_register(SystemRegister id, Level level) {
    for (SystemRegisters* owner : register_owners_) {
        if (const std::optional<u64> value = owner->read_register(id, level)) {
            return value;
        }
    }
    return std::nullopt;
}

bool Core::write_register(SystemRegister id, u64 value, Level level) {
    headroom_ = {};
    return std::ranges::any_of(
        register_owners_, [&](SystemRegisters* owner) { return owner->write_register(id, value, level); });
}

void Core::set_instruction_set(const InstructionSet& instruction_set) {
    engine_.set_instruction_set(instruction_set);
}

void Core::set_address_space(const Translator& translator) {
    engine_.memory().set_address_space(translator);
}

void Core::flush_translations(u16 address_space_id, u64 start, u64 end) {
    engine_.memory().flush_translations(address_space_id, start, end);
}

}  // namespace pmusim
