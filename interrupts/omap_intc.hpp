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

/// The OMAP3's interrupt controller, without FIQs or software interrupts. Its inputs are levels. It picks the
/// most urgent one, and holds that choice and its output until software agrees to a new one.
class OmapIntc final : public sc_core::sc_module {
public:
    explicit OmapIntc(const sc_core::sc_module_name& name);

    RegisterSocket& socket() { return socket_; }
    sc_core::sc_out<bool>& irq() { return irq_.port(); }
    /// Makes a port, which must then be bound.
    sc_core::sc_in<bool>& input(unsigned line);

private:
    struct Bank {
        u32 levels = 0;
        u32 masked = 0;

        u32 pending() const { return levels & ~masked; }
    };

    std::vector<Register> registers();
    u32 active_line() const;
    std::optional<unsigned> most_urgent() const;
    void update_irq();

    std::array<Bank, omap_intc::bank_count> banks_;
    std::array<u32, omap_intc::line_count> line_settings_{};
    u32 threshold_ = 0;
    std::optional<unsigned> chosen_;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
    OutputLine irq_{"irq"};
    std::map<unsigned, std::unique_ptr<InputLine>> inputs_;
};

}  // namespace pmusim
