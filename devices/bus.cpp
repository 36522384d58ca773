#include "devices/bus.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/register_socket.hpp"

namespace pmusim {
namespace {

std::string describe(const tlm::tlm_generic_payload& payload, u64 address) {
    return fmt::format("the {}-byte {} at {:#x}", payload.get_data_length(),
                       payload.is_write() ? "write" : "read", address);
}

}  // namespace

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

std::optional<std::size_t> Bus::find_window(unsigned core, u64 address) const {
    for (std::size_t index = 0; index < windows_.size(); ++index) {
        const Window& window = windows_[index];
        if (address - window.address < window.size && (!window.core || *window.core == core)) {
            return index;
        }
    }
    return std::nullopt;
}

void Bus::transport(int core, tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const auto cpu = static_cast<unsigned>(core);
    const u64 address = payload.get_address();
    const std::optional<std::size_t> index = find_window(cpu, address);
    if (!index) {
        PMUSIM_LOG(bus, warn, systemc_now(), cpu, "nothing answers {}", describe(payload, address));
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return;
    }
    const Window& window = windows_[*index];
    const InitiatorCpu initiator(payload, cpu);
    payload.set_address(address - window.address);
    targets_[static_cast<int>(*index)]->b_transport(payload, delay);
    delay += to_sc_time(window.access_time);
    if (payload.is_response_error()) {
        PMUSIM_LOG(bus, warn, systemc_now(), cpu, "{} refuses {} with {}", window.name,
                   describe(payload, address), payload.get_response_string());
    }
}

u32 Bus::peek(unsigned core, u64 address) {
    u32 value = 0;
    if (const std::optional<std::size_t> index = find_window(core, address)) {
        tlm::tlm_generic_payload payload;
        payload.set_read();
        payload.set_address(address - windows_[*index].address);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
        payload.set_data_length(sizeof value);
        if (targets_[static_cast<int>(*index)]->transport_dbg(payload) == sizeof value) {
            return value;
        }
    }
    throw Error("there is no register at {:#x} that can be read without an effect", address);
}

}  // namespace pmusim
