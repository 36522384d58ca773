#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "kernel/records/record_layout.hpp"

namespace pmusim {
namespace encoding {

/// Turns the calls of a RecordLayout into calls of `Derived::integers` and `Derived::padded_text`.
template <typename Derived>
class Encoder {
public:
    template <typename T>
    using Reference = const T&;

    template <typename... Integers>
    void constants(Integers... values) {
        derived().integers(values...);
    }

    template <typename Element>
    void length(const std::vector<Element>& elements) {
        derived().integers(u64{elements.size()});
    }

    void text(const std::string& value) {
        derived().padded_text(value, align_up(value.size() + 1, sizeof(u64)));
    }

private:
    friend Derived;
    Encoder() = default;

    Derived& derived() { return static_cast<Derived&>(*this); }
};

class SizeCounter : public Encoder<SizeCounter> {
public:
    template <typename... Integers>
    void integers(Integers... /*values*/) {
        size_ += (sizeof(Integers) + ...);
    }

    template <typename Integer>
    void array(const std::vector<Integer>& /*values*/, u64 count) {
        size_ += count * sizeof(Integer);
    }

    void padded_text(const std::string& /*value*/, u64 padded_size) { size_ += padded_size; }
    u64 size() const { return size_; }

private:
    u64 size_ = 0;
};

/// Writes fields to a buffer, which must have the size that a SizeCounter gave for them.
class FieldWriter : public Encoder<FieldWriter> {
public:
    FieldWriter(u8* buffer, std::endian byte_order)
        : next_(buffer), swaps_(byte_order != std::endian::native) {}

    template <typename... Integers>
    void integers(Integers... values) {
        (put(values), ...);
    }

    template <typename Integer>
    void array(const std::vector<Integer>& values, u64 count) {
        u8* const end = next_ + count * sizeof(Integer);
        const auto given = std::span(values).first(std::min<u64>(values.size(), count));
        if constexpr (sizeof(Integer) == 1) {
            next_ = std::ranges::copy(given, next_).out;
        } else {
            std::ranges::for_each(given, [this](Integer value) { put(value); });
        }
        std::fill(std::exchange(next_, end), end, u8{0});
    }

    void padded_text(const std::string& value, u64 padded_size) {
        std::fill(std::ranges::copy(value, next_).out, next_ + padded_size, u8{0});
        next_ += padded_size;
    }

private:
    template <std::unsigned_integral Integer>
    void put(Integer value) {
        const Integer ordered = swaps_ ? swap_bytes(value) : value;
        std::memcpy(next_, &ordered, sizeof(ordered));
        next_ += sizeof(ordered);
    }

    u8* next_;
    bool swaps_;
};

// Each of these returns a record's header with its type and `misc`, but no size.
perf_event_header header_of(const RecordFormat& format, const record::Sample& sample);
perf_event_header header_of(const RecordFormat& format, const record::Throttle& throttle);
perf_event_header header_of(const RecordFormat& format, const record::Lost& lost);
perf_event_header header_of(const RecordFormat& format, const record::LostSamples& lost);
perf_event_header header_of(const RecordFormat& format, const record::Comm& comm);
perf_event_header header_of(const RecordFormat& format, const record::Mmap& map);
perf_event_header header_of(const RecordFormat& format, const record::KernelMmap& map);
perf_event_header header_of(const RecordFormat& format, const record::Fork& fork);
perf_event_header header_of(const RecordFormat& format, const record::Exit& exit);
perf_event_header header_of(const RecordFormat& format, const record::Switch& change);
perf_event_header header_of(const RecordFormat& format, const record::Read& read);

}  // namespace encoding

/// Returns the size of a record in bytes, with its header.
template <typename Kind>
u64 encoded_size(const RecordFormat& format, const Kind& source) {
    encoding::SizeCounter counter;
    RecordLayout layout(format, counter);
    layout.body(source);
    return sizeof(perf_event_header) + counter.size();
}

/// Replaces `bytes` with a record and its header. A caller that reuses the vector saves an allocation.
template <typename Kind>
void encode_record(const RecordFormat& format, const Kind& source, std::vector<u8>& bytes) {
    bytes.resize(encoded_size(format, source));
    perf_event_header header = encoding::header_of(format, source);
    header.size = static_cast<u16>(bytes.size());
    encoding::FieldWriter writer(bytes.data(), format.byte_order);
    RecordLayout layout(format, writer);
    layout.header(header);
    layout.body(source);
}

/// Replaces `bytes` with what read() gives for an event. Models Linux's `perf_read_one` and
/// `perf_read_group`.
void encode_counts(const RecordFormat& format, const std::vector<CountValue>& values, std::vector<u8>& bytes);

}  // namespace pmusim
