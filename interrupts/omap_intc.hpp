#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "interrupts/omap_intc_registers.hpp"

namespace pmusim {

/// Models the OMAP3's interrupt controller, without FIQs or software interrupts. Its inputs are
/// level-sensitive. It makes the pending line of the highest priority active, and holds that line and its
/// output until software writes NEWIRQAGR.
class OmapIntc final : public sc_core::sc_module {
public:
    explicit OmapIntc(const sc_core::sc_module_name& name);

    RegisterSocket& socket() { return socket_; }
    sc_core::sc_out<bool>& irq() { return irq_.port(); }
    /// Creates a port for one of the lines, which must then be bound.
    sc_core::sc_in<bool>& input(unsigned line);

private:
    struct Bank {
        u32 levels = 0;
        u32 masked = 0;

        u32 pending() const { return levels & ~masked; }
    };

    std::vector<Register> registers();
    void set_input(unsigned line, bool level);
    u32 read_sir_irq() const;
    void write_control(u32 value);
    std::optional<unsigned> highest_priority_pending() const;
    void update_irq();

    std::array<Bank, omap_intc::bank_count> banks_;
    std::array<u32, omap_intc::line_count> line_settings_{};
    u32 threshold_ = 0;
    std::optional<unsigned> active_line_;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
    OutputLine irq_{"irq"};
    std::map<unsigned, std::unique_ptr<InputLine>> inputs_;
};

}  // namespace pmusim
