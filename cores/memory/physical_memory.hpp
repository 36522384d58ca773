#pragma once

#include <bitset>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/translation.hpp"

namespace pmusim {

/// A CodeObserver keeps decoded instructions, and so must know when their bytes in RAM change.
class CodeObserver {
public:
    virtual ~CodeObserver() = default;

    /// Instructions have been decoded from this page, so every write to it must be announced.
    virtual void page_became_code(u64 physical_page) = 0;
    /// A page from which instructions have been decoded is about to change.
    virtual void code_page_changes(u64 physical_page) = 0;
};

/// PhysicalMemory is RAM as the cores and the kernel model reach it, by direct pointer. It also knows which
/// pages hold decoded code.
class PhysicalMemory {
public:
    PhysicalMemory(u64 base, std::span<u8> bytes);

    u64 base() const { return base_; }
    u64 size() const { return bytes_.size(); }
    bool contains(u64 address) const { return address - base_ < bytes_.size(); }

    /// The range must lie within one page.
    std::span<const u8> read(u64 address, u64 length) const {
        return bytes_.subspan(address - base_, length);
    }
    /// The range must lie within one page. If it holds decoded code, all that was decoded from the page is
    /// dropped.
    std::span<u8> modify(u64 address, u64 length);

    /// A caller may write through this pointer only if it has checked that the page holds no code.
    u8* unguarded_bytes() const { return bytes_.data(); }
    bool holds_code(u64 address) const { return code_pages_[page_index(address)]; }
    // For the next two functions, the range must lie within one page.
    bool holds_code(u64 address, u64 length) const {
        return holds_code(address) && overlaps_code(address, length);
    }
    void mark_as_code(u64 address, u64 length);
    void add_observer(CodeObserver& observer) { observers_.push_back(&observer); }

private:
    /// Code is tracked by the word, because firmware keeps data beside its code, and a store to that data
    /// should not drop the page's blocks.
    static constexpr unsigned word_bytes = 4;
    using Words = std::bitset<page_size / word_bytes>;

    bool overlaps_code(u64 address, u64 length) const;
    u64 page_index(u64 address) const { return (address - base_) >> page_shift; }

    u64 base_;
    std::span<u8> bytes_;
    std::vector<bool> code_pages_;
    std::unordered_map<u64, Words> code_words_;
    std::vector<CodeObserver*> observers_;
};

}  // namespace pmusim
