#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "interrupts/cti_registers.hpp"

namespace pmusim {

class Cti;

/// Passes the channels that each CTI lets through its gate to all the other CTIs. The matrix must outlive
/// them.
class CrossTriggerMatrix {
private:
    friend class Cti;

    u32 channels_into(const Cti& receiver) const;
    void propagate() const;

    std::vector<Cti*> members_;
};

/// Models a CoreSight cross-trigger interface. Input triggers raise channels, and channels raise output
/// triggers.
///
/// An output trigger is latched. It falls once it has been acknowledged and its channels are low, in either
/// order, so a handler may acknowledge it before it clears the source.
class Cti final : public sc_core::sc_module {
public:
    /// `cpu` is the CPU that the CTI serves, and is only for the log.
    Cti(const sc_core::sc_module_name& name, CrossTriggerMatrix& matrix,
        std::optional<unsigned> cpu = std::nullopt);
    ~Cti() override;

    RegisterSocket& socket() { return socket_; }
    /// Each of these two creates a port, which must then be bound. Unused triggers need no binding.
    sc_core::sc_in<bool>& trigger_in(unsigned trigger);
    sc_core::sc_out<bool>& trigger_out(unsigned trigger);
    /// Leaves the CTI as after a loss of power: it is locked and disabled, and maps no trigger to a channel.
    void reset();

private:
    friend class CrossTriggerMatrix;

    std::vector<Register> registers();
    void check_trigger(unsigned trigger) const;
    bool enabled() const { return (control_ & cti::CTICONTROL_GLBEN) != 0; }
    /// Returns the channels that this CTI's input triggers and software raise, before the gate.
    u32 own_channels() const;
    void set_trigger_in(unsigned trigger, bool level);
    u32 channels_out() const { return own_channels() & gate_; }
    void pulse(u32 channels);
    void update_outputs();

    CrossTriggerMatrix& matrix_;
    bool locked_ = true;
    u32 control_ = 0;
    u32 gate_ = 0;
    u32 software_channels_ = 0;
    std::array<u32, cti::trigger_count> in_channels_{};
    std::array<u32, cti::trigger_count> out_channels_{};
    u32 triggers_in_ = 0;
    u32 triggers_out_ = 0;
    u32 acknowledged_ = 0;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
    std::array<std::unique_ptr<InputLine>, cti::trigger_count> inputs_;
    std::array<std::unique_ptr<OutputLine>, cti::trigger_count> outputs_;
};

}  // namespace pmusim
