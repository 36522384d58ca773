// The expected layouts are those of perf_event_open(2).

#include "kernel/records/record_encoder.hpp"

#include <catch2/catch.hpp>

#include "kernel/records/ring_losses.hpp"

namespace pmusim::test {
namespace {

using Words = std::vector<u64>;

constexpr record::Stamp stamp{.time = 5000, .pid = 70, .tid = 71, .cpu = 3};
constexpr record::EventId event{.id = 11, .stream = 12};
constexpr u64 sample_id_fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

/// Returns the little-endian word that two 32-bit fields make.
constexpr u64 halves(u64 first, u64 second) {
    return first | second << 32;
}

constexpr u64 header(u64 type, u64 misc, u64 size) {
    return halves(type, misc | size << 16);
}

Words words_of(const std::vector<u8>& bytes) {
    REQUIRE(bytes.size() % sizeof(u64) == 0);
    Words words(bytes.size() / sizeof(u64));
    std::ranges::copy(bytes, reinterpret_cast<u8*>(words.data()));
    return words;
}

template <typename Kind>
Words encoded(const RecordFormat& format, const Kind& source) {
    // The encoder must overwrite whatever the vector held, in padding too.
    std::vector<u8> bytes(512, 0xff);
    encode_record(format, source, bytes);
    CHECK(bytes.size() == encoded_size(format, source));
    return words_of(bytes);
}

Words encoded_counts(u64 read_format, const std::vector<CountValue>& values) {
    std::vector<u8> bytes;
    encode_counts({.read_format = read_format}, values, bytes);
    return words_of(bytes);
}

}  // namespace

TEST_CASE("a sample has every field that its format asks for, in Linux's order") {
    const RecordFormat format{.sample_type = sample_id_fields | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR |
                                             PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
                                             PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT |
                                             PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION};
    const auto extras = std::make_shared<SampleExtras>(
        SampleExtras{.address = 0xa000, .counts = {CountValue{{.raw_count = 42}}}});
    const record::Sample sample{stamp, event, 0x8000, Level::user, 1000, {0x8000, 0x9000}, extras};
    CHECK(encoded(format, sample) == Words{header(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 152),
                                           11,              // identifier
                                           0x8000,          // ip
                                           halves(70, 71),  // pid, tid
                                           5000,            // time
                                           0xa000,          // addr
                                           11,              // id
                                           12,              // stream_id
                                           halves(3, 0),    // cpu, res
                                           1000,            // period
                                           42,              // value
                                           2,               // nr
                                           0x8000,          // ips[0]
                                           0x9000,          // ips[1]
                                           halves(4, 0),    // size, data
                                           0,               // bnr
                                           0,               // weight
                                           0x5080021,       // data_src
                                           0});             // transaction
}

TEST_CASE("a sample leaves out the fields that its format does not ask for") {
    const record::Sample sample{stamp, event, 0x8000, Level::kernel, 1000, {0x8000}};
    CHECK(encoded({.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD, .sample_id_all = true}, sample) ==
          Words{header(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 24), 0x8000, 1000});
}

TEST_CASE("a side-band record ends with the sample id only with sample_id_all") {
    const record::Lost lost{stamp, event, 17};
    CHECK(encoded({.sample_type = sample_id_fields}, lost) == Words{header(PERF_RECORD_LOST, 0, 24), 11, 17});
    CHECK(encoded({.sample_type = sample_id_fields | PERF_SAMPLE_IP, .sample_id_all = true}, lost) ==
          Words{header(PERF_RECORD_LOST, 0, 72), 11, 17, halves(70, 71), 5000, 11, 12, halves(3, 0), 11});
}

TEST_CASE("the records of throttling, forks, exits and lost samples have Linux's fields") {
    CHECK(encoded({}, record::Throttle{stamp, event, true}) ==
          Words{header(PERF_RECORD_THROTTLE, 0, 32), 5000, 11, 12});
    CHECK(encoded({}, record::Throttle{stamp, event, false}).front() ==
          header(PERF_RECORD_UNTHROTTLE, 0, 32));
    CHECK(encoded({}, record::Fork{stamp, event, 80, 81}) ==
          Words{header(PERF_RECORD_FORK, 0, 32), halves(80, 70), halves(81, 71), 5000});
    CHECK(encoded({}, record::Exit{stamp, event, 60, 61}) ==
          Words{header(PERF_RECORD_EXIT, 0, 32), halves(70, 60), halves(71, 61), 5000});
    CHECK(encoded({}, record::LostSamples{stamp, event, 9}) ==
          Words{header(PERF_RECORD_LOST_SAMPLES, 0, 16), 9});
}

TEST_CASE("a name ends with at least one zero, and is padded to eight bytes") {
    CHECK(
        encoded({}, record::Comm{stamp, event, "aaaaaaa", true}) ==
        Words{header(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, 24), halves(70, 71), 0x0061616161616161});
    CHECK(encoded({}, record::Comm{stamp, event, "aaaaaaaa"}) ==
          Words{header(PERF_RECORD_COMM, 0, 32), halves(70, 71), 0x6161616161616161, 0});
}

TEST_CASE("a mapping is an MMAP record, or an MMAP2 record if the format asks for that") {
    const record::Mmap map{stamp, event, 0x8000, 0x2000, 0x1000, "a"};
    CHECK(encoded({}, map) == Words{header(PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, 48), halves(70, 71),
                                    0x8000, 0x2000, 0x1000, 0x61});
    CHECK(encoded({.mmap2 = true}, map) == Words{header(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 80),
                                                 halves(70, 71), 0x8000, 0x2000, 0x1000, 0, 0, 0,
                                                 halves(5, 2), 0x61});
    CHECK(encoded({}, record::KernelMmap{map}).front() ==
          header(PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, 48));
}

TEST_CASE("a big-endian format swaps each field at its own width, and leaves text alone") {
    const RecordFormat format{.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
                              .sample_id_all = true,
                              .byte_order = std::endian::big};
    std::vector<u8> bytes;
    encode_record(format, record::Comm{stamp, event, "ab", true}, bytes);
    CHECK(bytes == std::vector<u8>{0,   0,   0, 3,  0x20, 0, 0,    40,    // type, misc, size
                                   0,   0,   0, 70, 0,    0, 0,    71,    // pid, tid
                                   'a', 'b', 0, 0,  0,    0, 0,    0,     // comm
                                   0,   0,   0, 0,  0,    0, 0x13, 0x88,  // time
                                   0,   0,   0, 3,  0,    0, 0,    0});   // cpu, res
}

TEST_CASE("a read gives one event's count before its times, and a group's counts after the leader's times") {
    constexpr u64 all =
        PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | PERF_FORMAT_LOST;
    const CountValue leader{{100, 900, 800}, 11, 1};
    const CountValue sibling{{200, 700, 600}, 21, 2};
    CHECK(encoded_counts(0, {leader}) == Words{100});
    CHECK(encoded_counts(all, {leader}) == Words{100, 900, 800, 11, 1});
    CHECK(encoded_counts(PERF_FORMAT_GROUP, {leader, sibling}) == Words{2, 100, 200});
    CHECK(encoded_counts(PERF_FORMAT_GROUP | all, {leader, sibling}) ==
          Words{2, 900, 800, 100, 11, 1, 200, 21, 2});
}

TEST_CASE("after a loss, a record is written only if the LOST record fits with it") {
    RingLosses losses;
    std::vector<Record> written;
    Words sizes;
    const auto write = [&](u64 free_bytes) {
        return losses.write_or_drop({}, free_bytes, record::Sample{stamp, event}, 40,
                                    [&](const auto& kept, u64 size) {
                                        written.emplace_back(kept);
                                        sizes.push_back(size);
                                    });
    };
    CHECK_FALSE(write(39));
    CHECK_FALSE(write(24 + 39));
    CHECK(write(24 + 40));
    CHECK(write(40));

    CHECK(losses.total() == 2);
    REQUIRE(sizes == Words{24, 40, 40});
    const auto& lost = std::get<record::Lost>(written.front());
    CHECK(lost.records == 2);
    CHECK(lost.event.id == event.id);
    CHECK(lost.stamp.time == stamp.time);
}

}  // namespace pmusim::test
