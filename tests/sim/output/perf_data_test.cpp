#include "sim/output/perf_data.hpp"

#include <cstdlib>

#include <catch2/catch.hpp>

#include "tests/support/command.hpp"

namespace pmusim::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

constexpr u64 routine_size = 0x400;
constexpr record::Stamp stamp{.time = 1'500'000'000, .pid = 70, .tid = 71, .cpu = 1};

/// Makes recordings from hand-written records, and reads them with the real perf.
struct Recorder {
    explicit Recorder(const char* machine = "armv7l", u64 kernel_start = 0xc0008000) {
        setenv("HOME", scratch.folder().c_str(), 1);
        settings = {
            .path = scratch.path("perf.data"),
            .events = {{{"cycles", {.frequency = 100}, 0}, {1, 2}},
                       {{"r04:k", {EventAttributes::Type::raw, 4, {.user = false}, false, 5000}, 1}, {3, 4}}},
            .kernel_symbols = {{"__first", kernel_start, routine_size},
                               {"last", kernel_start + routine_size, routine_size}},
            .machine = machine,
            .release = "3.3-rc1",
            .hostname = "board",
            .cpu_description = "Some core",
            .cpu_count = 2};
        for (RecordedEvent& event : settings.events) {
            event.request.attributes.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                   PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
            event.request.attributes.sample_id_all = true;
        }
    }

    /// Writes a recording that has one sample at each end of the kernel, and then `more`.
    void record(const std::vector<Record>& more = {}) const {
        const u64 start = settings.kernel_symbols[0].address;
        const auto writer = open_perf_data(settings);
        writer->receive(0, record::Comm{stamp, {0, 2}, "8letters"});
        writer->receive(0, record::Sample{stamp, {0, 2}, start, Level::kernel, 123});
        writer->receive(0, record::Tick{});
        writer->receive(0, record::Sample{stamp, {1, 4}, start + 2 * routine_size - 4, Level::kernel, 5000});
        for (const Record& record : more) {
            writer->receive(0, record);
        }
        const u64 size = writer->commit();
        CHECK(size == fs::file_size(settings.path));
    }

    std::string perf(std::vector<std::string> arguments) const {
        arguments.insert(arguments.begin(), "perf");
        const CommandResult result = run_checked(scratch, arguments);
        CHECK(result.err.empty());
        return result.out;
    }

    Scratch scratch;
    RecordingSettings settings;
};

}  // namespace

TEST_CASE("perf names and annotates the modelled kernel of each machine") {
    const auto [machine, start] = GENERATE(table<const char*, u64>({{"armv7l", 0xc0008000},
                                                                    {"aarch64", 0xffff800008010000},
                                                                    {"mips", 0x80100000},
                                                                    {"mips64", 0xffffffff81100000}}));
    CAPTURE(machine);
    const Recorder recorder(machine, start);
    recorder.record();
    CHECK_THAT(recorder.perf({"script"}), Contains("__first+0x0 ") && Contains("last+0x3fc "));
    CHECK_THAT(recorder.perf({"annotate", "--stdio"}), Contains("<__first>:"));
}

TEST_CASE("The symbol list alone names the kernel of a machine that has no ELF file") {
    const Recorder recorder("sparc");
    recorder.record();
    CHECK_THAT(recorder.perf({"script"}), Contains("__first+0x0 ") && Contains("last+0x3fc "));
}

TEST_CASE_METHOD(Recorder, "perf reads every field of a sample and of the header") {
    record();
    CHECK_THAT(perf({"script", "-F", "comm,pid,tid,cpu,time,period,event"}),
               Catch::Matches(R"(\s*8letters +70/71 +\[001\] +1\.500000: +123 +cycles: *\n)"
                              R"(\s*8letters +70/71 +\[001\] +1\.500000: +5000 +r04:k: *\n)"));
    const std::string header = perf({"report", "--header-only"});
    for (const char* line :
         {"hostname : board", "os release : 3.3-rc1", "arch : armv7l", "nrcpus online : 2",
          "cpudesc : Some core", "id = { 3, 4 }, type = 4", "exclude_user = 1", "freq = 1"}) {
        CHECK_THAT(header, Contains(line));
    }
}

TEST_CASE_METHOD(Recorder, "perf reads groups and the records that are not samples") {
    settings.events[1].request.leader = 0;
    record({record::Throttle{stamp, {0, 2}, true}, record::Throttle{stamp, {0, 2}, false},
            record::Lost{stamp, {0, 2}, 17}, record::Exit{stamp, {0, 2}, 9, 10}});
    CHECK_THAT(perf({"report", "--header-only"}), Contains("{cycles,r04:k}"));
    const std::string dump = run_checked(scratch, {"perf", "script", "-D"}).out;
    for (const char* line : {"PERF_RECORD_THROTTLE", "PERF_RECORD_UNTHROTTLE",
                             "PERF_RECORD_LOST: id:2: lost:17", "PERF_RECORD_EXIT(70:71):(9:10)"}) {
        CHECK_THAT(dump, Contains(line));
    }
}

TEST_CASE("Without the cache kernel samples stay unnamed even at the host's addresses") {
    Recorder recorder("mips64", 0xffffffff81000000);
    recorder.settings.cache_kernel_symbols = false;
    recorder.record();
    CHECK_FALSE(fs::exists(recorder.scratch.path(".debug")));
    CHECK_THAT(run_checked(recorder.scratch, {"perf", "script", "-F", "ip,sym"}).out,
               Catch::Matches(R"(( *ffffffff81000[0-9a-f]{3} \[unknown\]\n){2})"));
}

TEST_CASE_METHOD(Recorder, "The cache is where perf's configuration puts it") {
    scratch.write(".perfconfig",
                  "[buildid]\n\tdir = " + scratch.path("elsewhere") + " # why\n[other]\ndir = no\n");
    record();
    CHECK_FALSE(fs::exists(scratch.path(".debug")));
    CHECK_THAT(perf({"script"}), Contains("__first"));
}

TEST_CASE_METHOD(Recorder, "Kernels with other symbols do not share a cache entry") {
    record();
    record();
    settings.kernel_symbols[0].name = "renamed";
    settings.path = scratch.path("other.data");
    record();
    CHECK_THAT(perf({"script"}), Contains("__first"));
    CHECK_THAT(perf({"script", "-i", "other.data"}), Contains("renamed"));
}

TEST_CASE_METHOD(Recorder, "A cache that cannot be written does not cost the recording") {
    scratch.write(".debug", "a file, not a folder");
    record();
    CHECK_THAT(perf({"report", "--stats"}), Contains("SAMPLE events:          2"));
}

TEST_CASE_METHOD(Recorder, "An abandoned recording leaves the earlier file") {
    scratch.write("perf.data", "earlier");
    open_perf_data(settings)->receive(0, record::Comm{stamp, {0, 2}, "name"});
    CHECK(read_file(settings.path) == "earlier");
}

}  // namespace pmusim::test
