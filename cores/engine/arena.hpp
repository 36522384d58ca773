#pragma once

#include <memory_resource>

#include <sys/mman.h>

#include "host/zeroed_pages.hpp"

namespace pmusim {

/// An Arena hands memory out piece by piece, and frees it all at once. Its user should stop allocating when
/// is_nearly_full(). Anything that does not fit comes from the heap.
class Arena final : public std::pmr::memory_resource {
public:
    explicit Arena(u64 bytes) : pages_(bytes), pieces_(pages_.data(), bytes) {
        madvise(pages_.data(), bytes, MADV_HUGEPAGE);
    }

    bool is_nearly_full() const { return used_ > pages_.size() - pages_.size() / spare_fraction; }

private:
    static constexpr u64 spare_fraction = 16;
    static constexpr u64 huge_page_bytes = 2 << 20;

    void* do_allocate(std::size_t bytes, std::size_t alignment) override {
        // The first allocation touches every huge page. That is cheap, and a long run then needs no more
        // memory than a short one.
        for (u64 offset = 0; used_ == 0 && offset < pages_.size(); offset += huge_page_bytes) {
            pages_.data()[offset] = 0;
        }
        used_ += bytes;
        return pieces_.allocate(bytes, alignment);
    }
    void do_deallocate(void* /*piece*/, std::size_t /*bytes*/, std::size_t /*alignment*/) override {}
    bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    ZeroedPages pages_;
    std::pmr::monotonic_buffer_resource pieces_;
    u64 used_ = 0;
};

}  // namespace pmusim
