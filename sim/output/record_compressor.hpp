#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include <zstd.h>

#include "base/bits.hpp"

namespace pmusim {

/// Packs a stream of records into perf's COMPRESSED records, which together hold one Zstandard stream. A
/// record may start in one of them and end in the next. Models perf's `zstd_compress_stream_to_records`.
class RecordCompressor {
public:
    /// One COMPRESSED record stands for at most this many bytes. They fit into it even if they do not shrink.
    static constexpr u32 piece_bytes = 60 * 1024;

    using Write = std::function<void(std::string_view)>;

    RecordCompressor(int level, Write write);

    void append(std::string_view records);
    /// Writes whatever is still held back.
    void flush();
    /// Returns the size of the records divided by that of their compressed form.
    double ratio() const;

private:
    void compress(std::string_view piece);

    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_;
    Write write_;
    std::string pending_;
    u64 bytes_in_ = 0;
    u64 bytes_out_ = 0;
};

}  // namespace pmusim
