#pragma once

#include <optional>

#include "base/register_table.hpp"
#include "base/systemc.hpp"

namespace pmusim {

/// This TLM extension tells a target which CPU makes an access, so that the log can name it. It is attached
/// to the payload for as long as it exists, and copies of the payload do not inherit it.
class InitiatorCpu final : public tlm::tlm_extension<InitiatorCpu> {
public:
    InitiatorCpu(tlm::tlm_generic_payload& payload, unsigned cpu) : payload_(payload), cpu_(cpu) {
        payload_.set_extension(this);
    }
    ~InitiatorCpu() override { payload_.clear_extension(this); }
    InitiatorCpu(const InitiatorCpu&) = delete;
    InitiatorCpu& operator=(const InitiatorCpu&) = delete;

    unsigned cpu() const { return cpu_; }

    tlm::tlm_extension_base* clone() const override { return nullptr; }
    void copy_from(const tlm::tlm_extension_base& /*other*/) override {}

private:
    tlm::tlm_generic_payload& payload_;
    unsigned cpu_;
};

/// Puts a loosely timed TLM-2.0 target in front of a register table. It takes aligned accesses of 1, 2 or 4
/// bytes, addressed from the start of the device. Initiators must be synchronised with SystemC's time and add
/// their own latency, so the delay is neither read nor changed. The socket may be left unbound.
class RegisterSocket final
    : public tlm::tlm_target_socket<32, tlm::tlm_base_protocol_types, 1, sc_core::SC_ZERO_OR_MORE_BOUND>,
      private tlm::tlm_fw_transport_if<> {
public:
    /// A device with banked registers has a socket for each CPU, and gives the CPU's index as `initiator`.
    RegisterSocket(const char* name, RegisterTable& table, std::optional<unsigned> initiator = std::nullopt);

    /// Returns how many bytes of address space the device takes.
    u32 window_size() const { return table_.size(); }
    const RegisterTable& table() const { return table_; }
    unsigned initiator() const { return initiator_.value_or(0); }

private:
    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;
    unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

    tlm::tlm_response_status check(const tlm::tlm_generic_payload& payload) const;
    std::optional<unsigned> cpu_of(const tlm::tlm_generic_payload& payload) const;

    RegisterTable& table_;
    std::optional<unsigned> initiator_;
};

}  // namespace pmusim
