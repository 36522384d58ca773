#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tlm_utils/multi_passthrough_initiator_socket.h>
#include <tlm_utils/multi_passthrough_target_socket.h>

#include "base/systemc.hpp"

namespace pmusim {

/// Routes each core's accesses by address, and adds the time that each takes. Cores must be bound in the
/// order of their indices.
class Bus final : public sc_core::sc_module {
public:
    struct Window {
        std::string name;
        u64 address = 0;
        u64 size = 0;
        Picoseconds access_time = 0;
        /// If this is set, only that core sees the window, as with a private peripheral.
        std::optional<unsigned> core;
    };

    explicit Bus(const sc_core::sc_module_name& name);

    tlm_utils::multi_passthrough_target_socket<Bus>& cores() { return cores_; }

    /// Throws if the window overlaps another.
    template <typename Socket>
    void map(Window window, Socket& target) {
        add_window(std::move(window));
        targets_.bind(target);
    }

    /// Reads a device's register for a debugger, in no time and without logging. Throws if there is no such
    /// register, or if the read would have a side effect.
    u32 peek(unsigned core, u64 address);

private:
    /// Returns the index of the window in which the core finds the address.
    std::optional<std::size_t> find_window(unsigned core, u64 address) const;
    void add_window(Window window);
    void transport(int core, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);

    tlm_utils::multi_passthrough_target_socket<Bus> cores_{"cores"};
    tlm_utils::multi_passthrough_initiator_socket<Bus> targets_{"targets"};
    /// Window n belongs to the socket that is bound to `targets_[n]`.
    std::vector<Window> windows_;
};

}  // namespace pmusim
