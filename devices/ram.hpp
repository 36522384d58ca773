#pragma once

#include <algorithm>
#include <span>

#include <tlm_utils/simple_target_socket.h>

#include "base/systemc.hpp"
#include "host/zeroed_pages.hpp"

namespace pmusim {

/// Models main memory. The cores reach it by direct pointer, and time their accesses themselves.
class Ram final : public sc_core::sc_module {
public:
    Ram(const sc_core::sc_module_name& name, u64 size) : sc_module(name), pages_(size) {
        socket_.register_b_transport(this, &Ram::transport);
    }

    tlm_utils::simple_target_socket<Ram>& socket() { return socket_; }
    std::span<u8> bytes() const { return {pages_.data(), pages_.size()}; }

private:
    void transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
        const std::span<u8> data(payload.get_data_ptr(), payload.get_data_length());
        if (payload.get_address() + data.size() > pages_.size()) {
            payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
            return;
        }
        const std::span<u8> stored = bytes().subspan(payload.get_address(), data.size());
        std::ranges::copy(payload.is_write() ? data : stored, (payload.is_write() ? stored : data).begin());
        payload.set_response_status(tlm::TLM_OK_RESPONSE);
    }

    ZeroedPages pages_;
    tlm_utils::simple_target_socket<Ram> socket_{"socket"};
};

}  // namespace pmusim
