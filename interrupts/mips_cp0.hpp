#pragma once

#include <map>
#include <memory>

#include "base/line_ports.hpp"
#include "base/system_register_table.hpp"

namespace pmusim {

struct MipsCp0Settings {
    unsigned cpu = 0;
    u64 count_hz = 1;
    /// They may be one line.
    unsigned timer_line = 0;
    unsigned perf_line = 0;
    /// The Octeon's 64-bit count, which runs at Count's rate.
    bool has_cvm_count = false;
};

/// The part of a MIPS core's coprocessor 0 that decides whether it is interrupted: eight lines with their
/// masks, and the Count and Compare timer. Status has only its interrupt fields.
class MipsCp0 final : public sc_core::sc_module {
public:
    MipsCp0(const sc_core::sc_module_name& name, const MipsCp0Settings& settings);

    SystemRegisters& system_registers() { return table_; }
    sc_core::sc_out<bool>& irq() { return irq_.port(); }
    sc_core::sc_in<bool>& perf_input() { return perf_input_.port(); }
    /// Makes a port for one of the lines 2 to 7, which must then be bound.
    sc_core::sc_in<bool>& input(unsigned line);

    /// As of the last access or change of a line.
    u32 status() const { return status_; }
    u32 cause() const;

private:
    std::vector<SystemRegisterTable::Row> registers();
    bool counts() const;
    u64 steps_to_match() const;
    void catch_up();
    void update_irq();

    MipsCp0Settings settings_;
    Clock clock_;
    u32 status_ = 0;
    u32 written_cause_ = 0;
    u32 input_levels_ = 0;  // bit N is line N
    bool perf_request_ = false;
    bool timer_request_ = false;
    u32 compare_ = 0;
    u32 count_ = 0;
    u64 count_tick_ = 0;  // the clock edge at which the count was `count_`

    SystemRegisterTable table_;
    OutputLine irq_{"irq"};
    InputLine perf_input_;
    std::map<unsigned, std::unique_ptr<InputLine>> inputs_;
    Alarm alarm_;
    Picoseconds alarm_time_ = never;
};

}  // namespace pmusim
