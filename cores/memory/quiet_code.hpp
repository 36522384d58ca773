#pragma once

#include <array>
#include <cstring>

#include "cores/memory/fast_path_tlb.hpp"
#include "cores/memory/physical_memory.hpp"
#include "host/zeroed_pages.hpp"

namespace pmusim {

/// Answers, in two look-ups, whether a stretch of code is still mapped where it was and would be fetched with
/// hits in the first TLB and the first cache. It only ever errs towards "no".
class QuietCode {
public:
    /// The question about one stretch, worked out in advance. The answer to an empty one is "no".
    class Question {
    public:
        bool is_quiet() const {
            u64 present = 0;
            std::memcpy(&present, granules_, sizeof present);
            return ((*page_ ^ page_key_) | (~present & wanted_)) == 0;
        }

    private:
        friend QuietCode;

        static constexpr u64 nothing = 0;

        const u64* page_ = &nothing;
        u64 page_key_ = ~nothing;
        const void* granules_ = &nothing;
        u64 wanted_ = 0;
    };

    /// A question reads the flags of this many bytes at once.
    static constexpr unsigned longest_stretch = (sizeof(u64) - 1) * FastPathTlb::granule_size;

    explicit QuietCode(const PhysicalMemory& ram)
        : ram_base_(ram.base()), granules_((ram.size() >> FastPathTlb::granule_shift) + sizeof(u64)) {
        pages_.fill(no_page);
    }

    /// The stretch lies within one page.
    Question question_about(u64 address, unsigned size, u64 physical_page) const {
        const u64 start = physical_page + offset_in_page(address);
        Question question;
        question.page_ = &pages_[index_of(address)];
        question.page_key_ = key_of(address, physical_page);
        question.granules_ = granules_.data() + granule_of(start);
        for (u64 granule = granule_of(start); granule <= granule_of(start + size - 1); ++granule) {
            question.wanted_ = question.wanted_ << 8 | 1;
        }
        return question;
    }

    void add_page(u64 address, u64 physical_page) {
        pages_[index_of(address)] = key_of(address, physical_page);
    }
    void forget_page(u64 address) { pages_[index_of(address)] = no_page; }
    void set_line(u64 physical_address, unsigned size, bool present) {
        std::memset(granules_.data() + granule_of(physical_address), present ? 1 : 0,
                    size >> FastPathTlb::granule_shift);
    }

private:
    static constexpr unsigned page_entries = 512;
    static constexpr u64 no_page = ~u64{0};
    static constexpr Field key_virtual_page{63, 24};
    static constexpr Field key_ram_page{23, 0};

    static constexpr unsigned index_of(u64 address) { return (address >> page_shift) % page_entries; }
    u64 key_of(u64 address, u64 physical_page) const {
        return key_virtual_page.with(address >> page_shift) |
               key_ram_page.with((physical_page - ram_base_) >> page_shift);
    }
    u64 granule_of(u64 physical_address) const {
        return (physical_address - ram_base_) >> FastPathTlb::granule_shift;
    }

    u64 ram_base_;
    /// One byte for each granule of RAM: 1 if the cache holds it.
    ZeroedPages granules_;
    std::array<u64, page_entries> pages_{};
};

}  // namespace pmusim
