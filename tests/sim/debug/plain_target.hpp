#pragma once

#include <algorithm>
#include <array>

#include "base/translation.hpp"
#include "sim/debug/target.hpp"

namespace pmusim::test {

/// Threads 1 and 2 and two pages of memory, with no machine behind them. It throws at what a session must
/// never ask.
class PlainTarget final : public debug::Target {
public:
    static constexpr u64 memory_start = page_size;

    explicit PlainTarget(debug::RegisterSet register_set) : register_set_(std::move(register_set)) {}

    std::optional<Program> program() override { return Program{"/a$b#c", std::string(16, '}')}; }
    std::vector<debug::ThreadId> threads() override { return {1, 2}; }
    std::optional<debug::ThreadId> thread_on(unsigned core) override { return core + 1; }
    std::string describe(debug::ThreadId /*thread*/) override { return "plain"; }
    const debug::RegisterSet& register_set(debug::ThreadId /*thread*/) const override {
        return register_set_;
    }
    Registers& registers(debug::ThreadId thread) override { return registers_.at(thread - 1); }
    std::optional<u64> physical_address(debug::ThreadId /*thread*/, u64 address) override { return address; }
    bool send_signal(debug::ThreadId /*thread*/, int /*signal*/) override { return false; }

    u64 read_memory(debug::ThreadId /*thread*/, u64 address, std::span<u8> bytes) override {
        const std::span<u8> place = find(address, bytes.size());
        std::ranges::copy(place, bytes.begin());
        return place.size();
    }

    bool write_memory(debug::ThreadId /*thread*/, u64 address, std::span<const u8> bytes) override {
        const std::span<u8> place = find(address, bytes.size());
        std::ranges::copy(bytes.first(place.size()), place.begin());
        return !place.empty();
    }

private:
    /// Empty outside the memory.
    std::span<u8> find(u64 address, u64 length) {
        if (length == 0 || offset_in_page(address) + length > page_size) {
            throw std::logic_error("a range is not within one page");
        }
        const u64 offset = address - memory_start;
        return offset < memory_.size() ? std::span(memory_).subspan(offset, length) : std::span<u8>();
    }

    debug::RegisterSet register_set_;
    std::array<Registers, 2> registers_{};
    std::array<u8, 2 * page_size> memory_{};
};

}  // namespace pmusim::test
