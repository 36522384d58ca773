#pragma once

#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "interrupts/gic_cpu_interface.hpp"

namespace pmusim {

/// Models a Generic Interrupt Controller, version 1 or 2, with no Security Extensions: every interrupt is in
/// group 0 and is signalled as an IRQ.
class Gic final : public sc_core::sc_module {
public:
    Gic(const sc_core::sc_module_name& name, const GicSettings& settings);

    /// Registers are banked, so each CPU has sockets of its own.
    RegisterSocket& distributor_socket(unsigned cpu) { return *distributor_sockets_.at(cpu); }
    RegisterSocket& cpu_socket(unsigned cpu) { return cpus_.at(cpu)->socket(); }
    sc_core::sc_out<bool>& irq(unsigned cpu) { return cpus_.at(cpu)->irq(); }

    /// Each of these two creates a port, which must then be bound. Unused inputs need no binding. An
    /// interrupt ID is 32 or more for a shared input, and 16 to 31 for a private one.
    sc_core::sc_in<bool>& shared_input(unsigned id);
    sc_core::sc_in<bool>& private_input(unsigned cpu, unsigned id);

private:
    sc_core::sc_in<bool>& add_input(unsigned cpu, unsigned id);
    void update_irqs();

    GicDistributor distributor_;
    RegisterTable distributor_table_;
    std::vector<std::unique_ptr<RegisterSocket>> distributor_sockets_;
    std::vector<std::unique_ptr<GicCpuInterface>> cpus_;
    /// The key is a CPU and an interrupt ID. Shared inputs are filed under CPU 0.
    std::map<std::pair<unsigned, unsigned>, std::unique_ptr<InputLine>> inputs_;
};

}  // namespace pmusim
