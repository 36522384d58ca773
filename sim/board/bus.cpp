#include "sim/board/bus.hpp"

#include "base/error.hpp"

namespace pmusim {

Bus::Bus(const sc_core::sc_module_name& name) : sc_module(name) {
    cores_.register_b_transport(this, &Bus::transport);
}

void Bus::add_window(Window window) {
    for (const Window& other : windows_) {
        const bool overlaps =
            window.address < other.address + other.size && other.address < window.address + window.size;
        if (overlaps && (!window.core || !other.core || window.core == other.core)) {
            throw Error("the board has {} at {:#x} and {} at {:#x}, which overlap", window.name,
                        window.address, other.name, other.address);
        }
    }
    windows_.push_back(std::move(window));
}

void Bus::transport(int core, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    for (std::size_t index = 0; index < windows_.size(); ++index) {
        const Window& window = windows_[index];
        const u64 offset = payload.get_address() - window.address;
        if (offset < window.size && (!window.core || *window.core == static_cast<unsigned>(core))) {
            payload.set_address(offset);
            targets_[static_cast<int>(index)]->b_transport(payload, delay);
            delay += to_sc_time(window.access_time);
            return;
        }
    }
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
}

}  // namespace pmusim
