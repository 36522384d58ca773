#include "sim/output/record_compressor.hpp"

#include <utility>

#include "base/error.hpp"
#include "host/byte_writer.hpp"
#include "kernel/records/record_layout.hpp"

namespace pmusim {

static_assert(ZSTD_COMPRESSBOUND(RecordCompressor::piece_bytes) + sizeof(perf_event_header) <=
              max_record_size);

RecordCompressor::RecordCompressor(int level, Write write)
    : context_(ZSTD_createCCtx(), ZSTD_freeCCtx), write_(std::move(write)) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level);
}

void RecordCompressor::append(std::string_view records) {
    pending_ += records;
    while (pending_.size() >= piece_bytes) {
        compress(std::string_view(pending_).substr(0, piece_bytes));
        pending_.erase(0, piece_bytes);
    }
}

void RecordCompressor::flush() {
    if (!pending_.empty()) {
        compress(std::exchange(pending_, {}));
    }
}

void RecordCompressor::compress(std::string_view piece) {
    constexpr u32 compressed_type = 81;
    std::string body(max_record_size - sizeof(perf_event_header), '\0');
    ZSTD_inBuffer input{piece.data(), piece.size(), 0};
    ZSTD_outBuffer output{body.data(), body.size(), 0};
    if (const std::size_t left = ZSTD_compressStream2(context_.get(), &output, &input, ZSTD_e_flush);
        left != 0) {
        throw Error("cannot compress the recording: {}", ZSTD_getErrorName(left));
    }
    body.resize(output.pos);
    const perf_event_header header{compressed_type, 0, static_cast<u16>(sizeof(header) + body.size())};
    write_(ByteWriter().put(header).put_bytes(body).bytes());
    bytes_in_ += piece.size();
    bytes_out_ += header.size;
}

double RecordCompressor::ratio() const {
    return bytes_out_ == 0 ? 1 : static_cast<double>(bytes_in_) / static_cast<double>(bytes_out_);
}

}  // namespace pmusim
