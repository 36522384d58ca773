#pragma once

#include "cores/privileged_core.hpp"
#include "devices/bus.hpp"
#include "sim/debug/target.hpp"

namespace pmusim::debug {

/// Presents a booted board to gdb. Core N is thread N + 1, and its addresses are translated by its MMU as at
/// its highest privilege level.
class BoardTarget final : public Target {
public:
    BoardTarget(std::span<PrivilegedCore* const> cores, PhysicalMemory& ram, Bus& bus);

    const RegisterSet& register_set(ThreadId thread) const override { return register_sets_[thread - 1]; }
    std::optional<Program> program() override { return std::nullopt; }
    std::vector<ThreadId> threads() override;
    std::optional<ThreadId> thread_on(unsigned core) override;
    std::string describe(ThreadId thread) override;
    Registers& registers(ThreadId thread) override { return core_of(thread).registers(); }
    std::optional<u64> physical_address(ThreadId thread, u64 address) override;
    u64 read_memory(ThreadId thread, u64 address, std::span<u8> bytes) override;
    bool write_memory(ThreadId thread, u64 address, std::span<const u8> bytes) override;
    bool send_signal(ThreadId /*thread*/, int /*signal*/) override { return false; }

private:
    PrivilegedCore& core_of(ThreadId thread) const { return *cores_[thread - 1]; }

    std::vector<PrivilegedCore*> cores_;
    PhysicalMemory& ram_;
    Bus& bus_;
    std::vector<RegisterSet> register_sets_;
};

}  // namespace pmusim::debug
