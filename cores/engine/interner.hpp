#pragma once

#include <algorithm>
#include <memory_resource>
#include <string_view>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// An Interner keeps one copy of each string, and numbers the strings from 0.
template <typename Unit>
class Interner {
public:
    using View = std::basic_string_view<Unit>;

    /// The interner never frees its strings, so `memory` must. It allocates nothing before the first string.
    explicit Interner(std::pmr::memory_resource& memory) : slots_(&memory), texts_(&memory) {}

    /// A string that is new gets the number size().
    u32 number_of(View text) {
        if (2 * texts_.size() >= slots_.size()) {
            grow();
        }
        const auto hash = static_cast<u32>(std::hash<View>{}(text));
        std::size_t index = hash & (slots_.size() - 1);
        for (; slots_[index].number != unused; index = after(index)) {
            if (slots_[index].hash == hash && texts_[slots_[index].number] == text) {
                return slots_[index].number;
            }
        }
        slots_[index] = {hash, size()};
        texts_.push_back(keep(text));
        return size() - 1;
    }

    /// The view stays valid for as long as the interner.
    View operator[](u32 number) const { return texts_[number]; }
    u32 size() const { return texts_.size(); }

private:
    static constexpr std::size_t least_slots = 256;
    static constexpr u32 unused = ~u32{0};

    struct Slot {
        u32 hash = 0;
        u32 number = unused;
    };

    std::size_t after(std::size_t index) const { return (index + 1) & (slots_.size() - 1); }

    View keep(View text) {
        Unit* const copy = texts_.get_allocator().template allocate_object<Unit>(text.size());
        std::ranges::copy(text, copy);
        return {copy, text.size()};
    }

    void grow() {
        std::pmr::vector<Slot> old(std::max(2 * slots_.size(), least_slots), slots_.get_allocator());
        old.swap(slots_);
        for (const Slot& slot : old) {
            if (slot.number != unused) {
                std::size_t index = slot.hash & (slots_.size() - 1);
                while (slots_[index].number != unused) {
                    index = after(index);
                }
                slots_[index] = slot;
            }
        }
    }

    std::pmr::vector<Slot> slots_;
    std::pmr::vector<View> texts_;
};

}  // namespace pmusim
