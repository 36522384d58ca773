#pragma once

#include <memory>
#include <unordered_map>

#include "cores/engine/block.hpp"
#include "cores/engine/tally.hpp"
#include "cores/instruction/instruction_set.hpp"
#include "cores/memory/memory_system.hpp"
#include "cores/profile/instrumentation.hpp"
#include "cores/timing/pipeline.hpp"

namespace pmusim {

/// Decodes blocks and keeps them, by physical address, until their code changes.
class BlockCache : private CodeObserver {
public:
    BlockCache(MemorySystem& memory, const CoreTiming& timing, std::unique_ptr<Pipeline> pipeline,
               const Instrumentation& probe, const Emulation& emulation);

    /// The caller drops all blocks.
    void set_instruction_set(const InstructionSet& instruction_set) { instruction_set_ = &instruction_set; }
    const InstructionSet* instruction_set() const { return instruction_set_; }

    /// The block that is most likely to be at `location`. It is if it starts there and fetches quietly.
    Block& guess(Location location) const { return *shortcuts_[shortcut_index(location)]; }
    /// Null if the block has not been decoded.
    Block* find(Location location);
    /// Throws a page fault's Trap if there is nothing to fetch.
    Block& find_or_decode(Location location);
    /// Whether the block's addresses still lead to its code.
    bool is_mapped(const Block& block) const;

    /// Whether some blocks are out of date. They stay valid objects until they are dropped.
    bool has_stale_blocks() const { return !stale_pages_.empty(); }
    void drop_stale();
    void drop_all();
    /// Roughly, of the host's memory.
    u64 bytes() const { return bytes_; }

    /// The most cycles that misses can add to the instruction.
    u32 most_miss_cycles(const Instruction& instruction) const;
    /// The same for these misses.
    u32 most_miss_cycles(const Instruction& instruction, const Outcome& outcome) const;
    /// For each event, the most that any one instruction decoded so far can cause.
    const SmallEventCounts& most_per_instruction() const { return most_per_instruction_; }
    /// The same, if its accesses hit.
    const SmallEventCounts& most_per_hit() const { return most_per_hit_; }

private:
    static constexpr unsigned shortcut_count = 16384;

    /// The second term fills the places that instructions of four bytes would leave unused.
    static unsigned shortcut_index(Location location) {
        return (location.pc / 2 ^ location.pc / 2 / shortcut_count) % shortcut_count;
    }

    void page_became_code(u64 physical_page) override;
    void code_page_changes(u64 physical_page) override;

    std::unique_ptr<Block> decode(Location location) const;
    void summarise(Block& block);
    void set_bounds(Block& block);
    u64 most_hit_cycles(const Block& block);

    MemorySystem& memory_;
    const CoreTiming& timing_;
    /// Not the core's own: blocks are tried out on it.
    std::unique_ptr<Pipeline> pipeline_;
    const Instrumentation& probe_;
    const Emulation& emulation_;
    const InstructionSet* instruction_set_ = nullptr;

    /// By the physical address of their start.
    std::unordered_multimap<u64, std::unique_ptr<Block>> blocks_;
    /// The physical start addresses of the blocks that have bytes in each page.
    std::unordered_map<u64, std::vector<u64>> starts_by_page_;
    std::vector<u64> stale_pages_;
    u64 bytes_ = 0;
    u32 next_id_ = 1;
    SmallEventCounts most_per_instruction_;
    SmallEventCounts most_per_hit_;
    /// Fills unused shortcuts; it never fetches quietly.
    Block no_block_;
    std::array<Block*, shortcut_count> shortcuts_{};
};

}  // namespace pmusim
