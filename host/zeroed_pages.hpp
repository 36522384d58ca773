#pragma once

#include "base/bits.hpp"

namespace pmusim {

/// Host memory that reads as zero and costs nothing until it is written.
class ZeroedPages {
public:
    explicit ZeroedPages(u64 size);
    ~ZeroedPages();
    ZeroedPages(const ZeroedPages&) = delete;
    ZeroedPages& operator=(const ZeroedPages&) = delete;

    u8* data() const { return data_; }
    u64 size() const { return size_; }

private:
    u8* data_;
    u64 size_;
};

}  // namespace pmusim
