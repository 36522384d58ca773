#pragma once

#include "base/register_table.hpp"
#include "base/systemc.hpp"

namespace pmusim {

/// A loosely timed TLM-2.0 target in front of a register table. It takes aligned accesses of 1, 2 or 4 bytes,
/// addressed from the start of the device. Initiators are in step with SystemC's time and add their own
/// latency, so the delay is neither read nor changed. It may be left unbound.
class RegisterSocket final
    : public tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>,
      private tlm::tlm_fw_transport_if<> {
public:
    /// `initiator` chooses the copy of each banked register that this socket reaches.
    RegisterSocket(const char* name, RegisterTable& table, unsigned initiator = 0);

    /// The bytes of address space to map.
    u32 window_size() const { return table_.size(); }
    const RegisterTable& table() const { return table_; }
    unsigned initiator() const { return initiator_; }

private:
    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;
    unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

    tlm::tlm_response_status check(const tlm::tlm_generic_payload& payload) const;

    RegisterTable& table_;
    unsigned initiator_;
};

}  // namespace pmusim
