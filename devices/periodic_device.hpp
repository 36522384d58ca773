#pragma once

#include <vector>

#include "base/line_ports.hpp"
#include "base/register_socket.hpp"
#include "devices/periodic_device_registers.hpp"

namespace pmusim {

struct PeriodicDeviceSettings {
    Picoseconds period = 0;
    /// A request is withdrawn this long after it is made. The deadline must be shorter than the period.
    Picoseconds deadline = 0;
};

/// Models any device that cannot wait for ever, such as a disk. It requests an interrupt once a period, and
/// withdraws a request that is not served by its deadline.
class PeriodicDevice final : public sc_core::sc_module {
public:
    PeriodicDevice(const sc_core::sc_module_name& name, const PeriodicDeviceSettings& settings)
        : sc_module(name),
          settings_(settings),
          table_({Subsystem::bus, basename()}, periodic_device::window_size, registers()) {
        SC_HAS_PROCESS(PeriodicDevice);
        SC_METHOD(expire);
        sensitive << alarm_.event();
        dont_initialize();
    }

    RegisterSocket& socket() { return socket_; }
    sc_core::sc_out<bool>& irq() { return irq_.port(); }
    u64 missed_deadlines() const { return missed_deadlines_; }

private:
    std::vector<Register> registers() {
        using namespace periodic_device;
        // clang-format off
        return {
            {.name = "CONTROL", .offset = CONTROL, .writable = CONTROL_ENABLE, .storage = &control_,
             .write = [this](const auto&) {
                 period_start_ = systemc_now();
                 set_request(false);
             }},
            {.name = "STATUS", .offset = STATUS, .writable = STATUS_REQUEST,
             .read = [this](const auto&) { return irq_.level() ? STATUS_REQUEST : 0; },
             .write = [this](const auto& access) { set_request(irq_.level() && access.value == 0); }},
        };
        // clang-format on
    }

    void set_request(bool requesting) {
        irq_.drive(requesting);
        const Picoseconds next = period_start_ + (requesting ? settings_.deadline : settings_.period);
        alarm_.set(control_ != 0 ? next : never);
    }

    void expire() {
        if (irq_.level()) {
            ++missed_deadlines_;
            PMUSIM_LOG(irq, warn, systemc_now(), std::nullopt,
                       "{}: the request was not served by its deadline", basename());
        } else {
            period_start_ = systemc_now();
        }
        set_request(!irq_.level());
    }

    PeriodicDeviceSettings settings_;
    u32 control_ = 0;
    Picoseconds period_start_ = 0;
    u64 missed_deadlines_ = 0;

    RegisterTable table_;
    RegisterSocket socket_{"socket", table_};
    OutputLine irq_{"irq"};
    Alarm alarm_;
};

}  // namespace pmusim
