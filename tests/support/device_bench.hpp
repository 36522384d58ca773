#pragma once

#include <optional>
#include <stdexcept>

#include <catch2/catch.hpp>

#include "base/register_socket.hpp"

namespace pmusim::test {

/// Runs every delta cycle that is due at the present time.
inline void settle() {
    while (sc_core::sc_get_status() == sc_core::SC_ELABORATION ||
           sc_core::sc_pending_activity_at_current_time()) {
        sc_core::sc_start(sc_core::SC_ZERO_TIME);
    }
}

inline void run_until(Picoseconds time) {
    settle();
    if (time > systemc_now()) {
        sc_core::sc_start(to_sc_time(time - systemc_now()));
    }
    settle();
}

inline void set_line(Line& line, bool level) {
    line.write(level);
    settle();
}

/// Runs up to `time`, and checks that the line rises exactly then. An alarm must be set for that time, or a
/// core would run past it.
inline void expect_rise_at(const Line& line, Picoseconds time) {
    settle();
    CHECK(Alarm::next() == time);
    run_until(time - 1);
    CHECK_FALSE(line.read());
    run_until(time);
    CHECK(line.read());
}

/// Holds a device that has system registers, and accesses them. Signals have settled when a write returns.
template <typename Device>
struct SystemRegisterBench {
    template <typename Settings>
    explicit SystemRegisterBench(const Settings& settings) : device("device", settings) {}

    std::optional<u64> try_read(SystemRegister id, Level level) {
        settle();
        return device.system_registers().read_register(id, level);
    }
    u64 read(SystemRegister id) { return try_read(id, Level::kernel).value(); }
    bool try_write(SystemRegister id, u64 value, Level level) {
        settle();
        const bool accepted = device.system_registers().write_register(id, value, level);
        settle();
        return accepted;
    }
    void write(SystemRegister id, u64 value) { REQUIRE(try_write(id, value, Level::kernel)); }

    Device device;
};

/// Makes TLM accesses to the one target that it is bound to. Signals have settled when an access returns.
class Master final : public sc_core::sc_module, private tlm::tlm_bw_transport_if<> {
public:
    template <typename TargetSocket>
    explicit Master(TargetSocket& target,
                    const sc_core::sc_module_name& name = sc_core::sc_gen_unique_name("master"))
        : sc_module(name) {
        socket_.bind(static_cast<tlm::tlm_bw_transport_if<>&>(*this));
        socket_.bind(target);
    }

    tlm::tlm_response_status access(tlm::tlm_command command, u64 offset, u64& data, unsigned bytes) {
        settle();
        tlm::tlm_generic_payload payload;
        payload.set_command(command);
        payload.set_address(offset);
        payload.set_data_ptr(reinterpret_cast<unsigned char*>(&data));
        payload.set_data_length(bytes);
        sc_core::sc_time delay;
        socket_->b_transport(payload, delay);
        settle();
        return payload.get_response_status();
    }

    u32 read(u64 offset, unsigned bytes = register_bytes) {
        u64 data = 0;
        expect_ok(access(tlm::TLM_READ_COMMAND, offset, data, bytes));
        return static_cast<u32>(data);
    }

    void write(u64 offset, u64 data, unsigned bytes = register_bytes) {
        expect_ok(access(tlm::TLM_WRITE_COMMAND, offset, data, bytes));
    }

private:
    static void expect_ok(tlm::tlm_response_status status) {
        if (status != tlm::TLM_OK_RESPONSE) {
            throw std::runtime_error("the device refused an access");
        }
    }

    tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& /*delay*/) override {
        return tlm::TLM_COMPLETED;
    }
    void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

    tlm::tlm_initiator_socket<> socket_{"socket"};
};

}  // namespace pmusim::test
