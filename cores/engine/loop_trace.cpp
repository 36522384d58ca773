#include "cores/engine/loop_trace.hpp"

#include <algorithm>

namespace pmusim {

void LoopTrace::begin(const Registers& registers, std::endian byte_order) {
    initial_ = registers;
    byte_order_ = byte_order;
    usable_ = true;
    steps_.clear();
    cells_.clear();
    touches_.clear();
    block_events_.clear();
}

void LoopTrace::before(const Instruction& instruction, const Registers& registers) {
    Step& step = steps_.emplace_back(Step{.instruction = &instruction, .first_touch = touches_.size()});
    const auto note_terms = [&](const auto& description) {
        if constexpr (requires { description.left; }) {
            step.left = registers.slots[description.left.slot];
            step.right = registers.slots[description.right.slot];
        }
    };
    std::visit(note_terms, instruction.affine);
    usable_ = usable_ && !instruction.stateful && !instruction.synchronises && !instruction.emulated &&
              steps_.size() <= max_steps;
}

void LoopTrace::observe(u64 physical_address, unsigned size, Access access) {
    constexpr unsigned word_bytes = 4;
    const Instruction& instruction = *steps_.back().instruction;
    const bool crosses_page = size != instruction.memory.bytes;
    usable_ = usable_ && !crosses_page;

    const auto* transfer = std::get_if<affine::Transfer>(&instruction.affine);
    const unsigned element = transfer != nullptr ? transfer->element.bits / 8 : word_bytes;
    for (unsigned offset = 0; offset < size && usable_; offset += element) {
        touch(physical_address + offset, std::min(element, size - offset), access);
    }
}

void LoopTrace::touch(u64 address, unsigned size, Access access) {
    const auto is_same = [&](const Cell& cell) { return cell.address == address && cell.size == size; };
    auto found = std::ranges::find_if(cells_, is_same);
    if (found == cells_.end()) {
        found = cells_.insert(found, {address, static_cast<u8>(size)});
        found->initial_value = read(*found);
    }
    found->written = found->written || access == Access::write;
    touches_.push_back({static_cast<std::size_t>(found - cells_.begin()), read(*found)});
    ++steps_.back().touch_count;

    const auto conflicts = [&](const Cell& other) {
        const bool overlaps = other.address < address + size && address < other.address + other.size;
        return overlaps && !is_same(other) && (other.written || found->written);
    };
    usable_ = usable_ && cells_.size() <= max_cells && std::ranges::none_of(cells_, conflicts);
}

u64 LoopTrace::read(const Cell& cell) const {
    u64 value = 0;
    std::memcpy(&value, memory_.read(cell.address, cell.size).data(), cell.size);
    return byte_order_ == std::endian::little ? value : swap_bytes(value) >> (64 - 8 * cell.size);
}

void LoopTrace::write(const Cell& cell, u64 value) {
    const u64 stored = byte_order_ == std::endian::little ? value : swap_bytes(value << (64 - 8 * cell.size));
    std::memcpy(memory_.modify(cell.address, cell.size).data(), &stored, cell.size);
}

}  // namespace pmusim
