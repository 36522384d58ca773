// This file implements the Cryptographic Extension: AES, SHA-1, SHA-256 and the polynomial product of
// doublewords.

#include <array>
#include <bit>

#include "cores/isa/arm64/tables.hpp"
#include "cores/isa/arm64/vectors.hpp"

namespace pmusim::arm64 {
namespace {

using simd::Vector;
using Bytes = std::array<u8, 16>;
using Words = std::array<u32, 4>;

// The AES state is four columns of four bytes.

constexpr unsigned column_bytes = 4;
using ByteMap = std::array<u8, 256>;

/// Multiplies in AES's finite field, GF(2^8).
constexpr u8 field_product(u8 left, u8 right) {
    constexpr u8 reduction = 0x1b;
    u8 product = 0;
    for (; right != 0; right >>= 1) {
        product ^= test_bit(right, 0) ? left : 0;
        left = (left << 1) ^ (test_bit(left, 7) ? reduction : 0);
    }
    return product;
}

/// The S-box maps each element of the field to an affine function of its inverse.
constexpr ByteMap s_box = [] {
    constexpr u8 generator = 0x03;
    constexpr u8 inverse_of_generator = 0xf6;
    constexpr u8 offset = 0x63;
    ByteMap box{offset};
    u8 element = 1;
    u8 inverse = 1;
    do {
        box[element] = offset ^ inverse ^ std::rotl(inverse, 1) ^ std::rotl(inverse, 2) ^
                       std::rotl(inverse, 3) ^ std::rotl(inverse, 4);
        element = field_product(element, generator);
        inverse = field_product(inverse, inverse_of_generator);
    } while (element != 1);
    return box;
}();

constexpr ByteMap inverse_s_box = [] {
    ByteMap box{};
    for (unsigned element = 0; element < box.size(); ++element) {
        box[s_box[element]] = element;
    }
    return box;
}();

/// Applies addRoundKey, ShiftRows and SubBytes.
template <bool Inverse>
Bytes aes_round(Bytes state, Bytes key, Bytes /*m*/) {
    Bytes result{};
    for (unsigned place = 0; place < result.size(); ++place) {
        const unsigned shift = place % column_bytes * column_bytes;
        const unsigned from = (Inverse ? place - shift : place + shift) % result.size();
        result[place] = (Inverse ? inverse_s_box : s_box)[state[from] ^ key[from]];
    }
    return result;
}

template <bool Inverse>
Bytes mix_columns(Bytes /*d*/, Bytes state, Bytes /*m*/) {
    using Factors = std::array<u8, column_bytes>;
    constexpr Factors factors = Inverse ? Factors{14, 11, 13, 9} : Factors{2, 3, 1, 1};
    Bytes result{};
    for (unsigned place = 0; place < result.size(); ++place) {
        for (unsigned step = 0; step < column_bytes; ++step) {
            const unsigned from = align_down(place, column_bytes) + (place + step) % column_bytes;
            result[place] ^= field_product(state[from], factors[step]);
        }
    }
    return result;
}

// The SHA-1 and SHA-256 functions use the names of their standard.

constexpr u32 choose(u32 x, u32 y, u32 z) {
    return (x & y) | (~x & z);
}

constexpr u32 parity(u32 x, u32 y, u32 z) {
    return x ^ y ^ z;
}

constexpr u32 majority(u32 x, u32 y, u32 z) {
    return (x & y) | (x & z) | (y & z);
}

template <auto Mix>
Words sha1_rounds(Words state, Words fifth, Words schedule) {
    u32 e = fifth[0];
    for (const u32 word : schedule) {
        const auto [a, b, c, d] = state;
        state = {std::rotl(a, 5) + Mix(b, c, d) + e + word, a, std::rotr(b, 2), c};
        e = d;
    }
    return state;
}

Words sha1_rotate(Words /*d*/, Words n, Words /*m*/) {
    return {std::rotr(n[0], 2)};
}

Words sha1_schedule_0(Words d, Words n, Words m) {
    return {d[0] ^ d[2] ^ m[0], d[1] ^ d[3] ^ m[1], d[2] ^ n[0] ^ m[2], d[3] ^ n[1] ^ m[3]};
}

Words sha1_schedule_1(Words d, Words n, Words /*m*/) {
    const u32 first = std::rotl(d[0] ^ n[1], 1);
    return {first, std::rotl(d[1] ^ n[2], 1), std::rotl(d[2] ^ n[3], 1), std::rotl(d[3] ^ first, 1)};
}

/// The register that is both read and written holds the lower or the upper half of the state.
template <bool Upper>
Words sha256_rounds(Words own, Words other, Words schedule) {
    Words lower = Upper ? other : own;
    Words upper = Upper ? own : other;
    for (const u32 word : schedule) {
        const auto [a, b, c, d] = lower;
        const auto [e, f, g, h] = upper;
        const u32 t1 = h + (std::rotr(e, 6) ^ std::rotr(e, 11) ^ std::rotr(e, 25)) + choose(e, f, g) + word;
        const u32 t2 = (std::rotr(a, 2) ^ std::rotr(a, 13) ^ std::rotr(a, 22)) + majority(a, b, c);
        lower = {t1 + t2, a, b, c};
        upper = {d + t1, e, f, g};
    }
    return Upper ? upper : lower;
}

Words sha256_schedule_0(Words d, Words n, Words /*m*/) {
    const auto sigma0 = [](u32 x) { return std::rotr(x, 7) ^ std::rotr(x, 18) ^ (x >> 3); };
    return {d[0] + sigma0(d[1]), d[1] + sigma0(d[2]), d[2] + sigma0(d[3]), d[3] + sigma0(n[0])};
}

Words sha256_schedule_1(Words d, Words n, Words m) {
    const auto sigma1 = [](u32 x) { return std::rotr(x, 17) ^ std::rotr(x, 19) ^ (x >> 10); };
    const u32 first = d[0] + n[1] + sigma1(m[2]);
    const u32 second = d[1] + n[2] + sigma1(m[3]);
    return {first, second, d[2] + n[3] + sigma1(first), d[3] + m[0] + sigma1(second)};
}

template <unsigned Half>
Vector polynomial_product(Vector /*d*/, Vector n, Vector m) {
    u128 product = 0;
    for_each_bit(m[Half], [&](unsigned power) { product ^= u128{n[Half]} << power; });
    return std::bit_cast<Vector>(product);
}

template <typename View>
Vector apply(View (*function)(View, View, View), const Cpu& cpu, const Op& op) {
    const auto read = [&](Slot vector) { return std::bit_cast<View>(Vector{cpu[vector], cpu[vector + 1]}); };
    return std::bit_cast<Vector>(function(read(op.d), read(op.n), read(op.m)));
}

template <auto Function>
void run(Cpu& cpu, const Op& op) {
    write_vector(cpu, op.d, apply(Function, cpu, op));
}

/// An updated destination is a source too.
enum class Destination : u8 { written, updated };

template <auto Function, Work Kind, Destination Use = Destination::updated>
void operation(Decoder& decoder, const Fields& fields) {
    constexpr unsigned whole = 128;
    decoder.instruction().work = Kind;
    if (Use == Destination::updated) {
        decoder.vector_source(fields['d'], whole);
    }
    decoder.block.emit<run<Function>>(
        {.d = decoder.vector_destination(fields['d']),
         .n = decoder.vector_source(fields['n'], whole),
         .m = decoder.vector_source(fields[fields.has('m') ? 'm' : 'n'], whole)});
}

constexpr Work quick = Work::simd;
constexpr Work slow = Work::simd_multiply;
constexpr Destination written = Destination::written;

// clang-format off
constexpr Row rows[] = {
    {"pmull",     "000 01110 11 1 mmmmm 1110 00 nnnnn ddddd", operation<polynomial_product<0>, slow, written>},
    {"pmull2",    "010 01110 11 1 mmmmm 1110 00 nnnnn ddddd", operation<polynomial_product<1>, slow, written>},
    {"aese",      "010 01110 00 10100 00100 10 nnnnn ddddd",  operation<aes_round<false>, quick>},
    {"aesd",      "010 01110 00 10100 00101 10 nnnnn ddddd",  operation<aes_round<true>, quick>},
    {"aesmc",     "010 01110 00 10100 00110 10 nnnnn ddddd",  operation<mix_columns<false>, quick, written>},
    {"aesimc",    "010 01110 00 10100 00111 10 nnnnn ddddd",  operation<mix_columns<true>, quick, written>},
    {"sha1c",     "010 11110 00 0 mmmmm 0000 00 nnnnn ddddd", operation<sha1_rounds<choose>, slow>},
    {"sha1p",     "010 11110 00 0 mmmmm 0001 00 nnnnn ddddd", operation<sha1_rounds<parity>, slow>},
    {"sha1m",     "010 11110 00 0 mmmmm 0010 00 nnnnn ddddd", operation<sha1_rounds<majority>, slow>},
    {"sha1su0",   "010 11110 00 0 mmmmm 0011 00 nnnnn ddddd", operation<sha1_schedule_0, quick>},
    {"sha256h",   "010 11110 00 0 mmmmm 0100 00 nnnnn ddddd", operation<sha256_rounds<false>, slow>},
    {"sha256h2",  "010 11110 00 0 mmmmm 0101 00 nnnnn ddddd", operation<sha256_rounds<true>, slow>},
    {"sha256su1", "010 11110 00 0 mmmmm 0110 00 nnnnn ddddd", operation<sha256_schedule_1, slow>},
    {"sha1h",     "010 11110 00 10100 00000 10 nnnnn ddddd",  operation<sha1_rotate, quick, written>},
    {"sha1su1",   "010 11110 00 10100 00001 10 nnnnn ddddd",  operation<sha1_schedule_1, quick>},
    {"sha256su0", "010 11110 00 10100 00010 10 nnnnn ddddd",  operation<sha256_schedule_0, quick>},
};
// clang-format on

}  // namespace

std::span<const Row> crypto_encodings() {
    return rows;
}

}  // namespace pmusim::arm64
