#include "sim/debug/board_target.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/register_table.hpp"

namespace pmusim::debug {

BoardTarget::BoardTarget(std::span<PrivilegedCore* const> cores, PhysicalMemory& ram, Bus& bus)
    : cores_(cores.begin(), cores.end()), ram_(ram), bus_(bus) {
    for (const PrivilegedCore* core : cores) {
        register_sets_.push_back(privileged_registers(core->architecture()));
    }
}

std::vector<ThreadId> BoardTarget::threads() {
    std::vector<ThreadId> ids(cores_.size());
    std::iota(ids.begin(), ids.end(), 1);
    return ids;
}

std::optional<ThreadId> BoardTarget::thread_on(unsigned core) {
    return cores_[core]->is_on() ? std::optional<ThreadId>(core + 1) : std::nullopt;
}

std::string BoardTarget::describe(ThreadId thread) {
    const PrivilegedCore& core = core_of(thread);
    const char* level = core.level() == Level::user ? "user" : "privileged";
    return fmt::format("CPU {}, {}", core.core().index(), core.is_on() ? level : "off");
}

std::optional<u64> BoardTarget::physical_address(ThreadId thread, u64 address) {
    return core_of(thread).physical_address_of(address);
}

u64 BoardTarget::read_memory(ThreadId thread, u64 address, std::span<u8> bytes) {
    const std::optional<u64> start = physical_address(thread, address);
    if (!start) {
        return 0;
    }
    if (ram_.contains(*start)) {
        std::ranges::copy(ram_.read(*start, bytes.size()), bytes.begin());
        return bytes.size();
    }
    for (u64 done = 0; done < bytes.size(); ++done) {
        const u64 place = *start + done;
        try {
            const u32 word = bus_.peek(core_of(thread).core().index(), align_down(place, register_bytes));
            bytes[done] = word >> (8 * (place % register_bytes));
        } catch (const Error&) {
            return done;
        }
    }
    return bytes.size();
}

bool BoardTarget::write_memory(ThreadId thread, u64 address, std::span<const u8> bytes) {
    const std::optional<u64> start = physical_address(thread, address);
    if (!start || !ram_.contains(*start)) {
        return false;
    }
    std::ranges::copy(bytes, ram_.modify(*start, bytes.size()).begin());
    return true;
}

}  // namespace pmusim::debug
