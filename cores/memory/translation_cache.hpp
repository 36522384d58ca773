#pragma once

#include <vector>

#include "base/translation.hpp"

namespace pmusim {

/// A TranslationCache keeps a translator's recent answers. It saves the host's time, and is no part of the
/// model.
class TranslationCache {
public:
    std::optional<Mapping> translate(const Translator& translator, u64 address, Access access) {
        const u64 key = page_of(address) | static_cast<u64>(access);
        Entry& entry =
            entries_[((address >> page_shift) * 2 + (access == Access::write ? 1 : 0)) % entry_count];
        if (entry.key != key || entry.generation != generation_) [[unlikely]] {
            const std::optional<Mapping> mapping = translator.translate(address, access);
            if (!mapping) {
                return std::nullopt;
            }
            entry = {key, generation_, *mapping};
        }
        return entry.mapping;
    }

    void clear() { ++generation_; }

private:
    static constexpr unsigned entry_count = 4096;

    struct Entry {
        u64 key = 0;
        u64 generation = 0;
        Mapping mapping;
    };

    std::vector<Entry> entries_ = std::vector<Entry>(entry_count);
    u64 generation_ = 1;
};

}  // namespace pmusim
