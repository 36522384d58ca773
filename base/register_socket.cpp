#include "base/register_socket.hpp"

#include <bit>
#include <cstring>

namespace pmusim {

RegisterSocket::RegisterSocket(const char* name, RegisterTable& table, std::optional<unsigned> initiator)
    : tlm_target_socket(name), table_(table), initiator_(initiator) {
    bind(static_cast<tlm::tlm_fw_transport_if<>&>(*this));
}

tlm::tlm_response_status RegisterSocket::check(const tlm::tlm_generic_payload& payload) const {
    const unsigned length = payload.get_data_length();
    if (!std::has_single_bit(length) || length > register_bytes) {
        return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    if (payload.get_address() >= table_.size() || (payload.get_address() & (length - 1)) != 0) {
        return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    }
    if (payload.get_byte_enable_ptr() != nullptr) {
        return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    }
    return tlm::TLM_OK_RESPONSE;
}

std::optional<unsigned> RegisterSocket::cpu_of(const tlm::tlm_generic_payload& payload) const {
    const InitiatorCpu* extension = payload.get_extension<InitiatorCpu>();
    return extension != nullptr ? extension->cpu() : initiator_;
}

void RegisterSocket::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) {
    payload.set_response_status(check(payload));
    if (!payload.is_response_ok()) {
        return;
    }
    const BusAccess access{.offset = static_cast<u32>(payload.get_address()),
                           .bytes = payload.get_data_length(),
                           .initiator = initiator(),
                           .cpu = table_.log().is_enabled(LogLevel::trace) ? cpu_of(payload) : std::nullopt};
    if (payload.is_read()) {
        const u32 value = table_.load(access);
        std::memcpy(payload.get_data_ptr(), &value, access.bytes);
    } else if (payload.is_write()) {
        u32 value = 0;
        std::memcpy(&value, payload.get_data_ptr(), access.bytes);
        table_.store(access, value);
    }
}

tlm::tlm_sync_enum RegisterSocket::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                   tlm::tlm_phase& /*phase*/, sc_core::sc_time& delay) {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
}

bool RegisterSocket::get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) {
    return false;
}

// A debug access must have no side effect, so this refuses all writes and some reads. It is not logged.
unsigned RegisterSocket::transport_dbg(tlm::tlm_generic_payload& payload) {
    if (!payload.is_read() || check(payload) != tlm::TLM_OK_RESPONSE ||
        !table_.can_peek(static_cast<u32>(payload.get_address()))) {
        return 0;
    }
    const auto offset = static_cast<u32>(payload.get_address());
    const u32 value = table_.read(offset, initiator()) >> (8 * (offset % register_bytes));
    std::memcpy(payload.get_data_ptr(), &value, payload.get_data_length());
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
    return payload.get_data_length();
}

}  // namespace pmusim
