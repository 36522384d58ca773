// These tests cover what the authors of profilers ask of perf_event_open. Where a comment does not say
// otherwise, the guest gives the expected answers under Debian's 6.1 on the booted A53 and A9.

#include <string>
#include <utility>

#include <catch2/catch.hpp>

#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;
using Json = nlohmann::json;

class Guest {
public:
    Guest(std::string board, const std::string& triplet, const std::string& flags = "")
        : board_(std::move(board)) {
        build_static_guest(scratch_, triplet, sim_guest_source("profiles_itself.c"),
                           words("-O2 -D_GNU_SOURCE " + flags));
    }

    CommandResult start(const std::string& name, const std::string& options = "") const {
        return run_pmusim(scratch_,
                          words(fmt::format("run {} --board {} ./guest {}", options, board_, name)));
    }

    Json run(const std::string& name, const std::string& options = "") const {
        const CommandResult result = start(name, options);
        INFO(name << result.out << result.err);
        REQUIRE(result.status == 0);
        return Json::parse(result.out);
    }

private:
    std::string board_;
    Scratch scratch_;
};

void check_samples(const Guest& guest, int bits) {
    CHECK(guest.run("copies_its_stack") == Json{{"abi_bits", bits},
                                                {"size", 256},
                                                {"copied", 256},
                                                {"has_mark", 1},
                                                {"has_pc", 1},
                                                {"largest_record", 65528},
                                                {"odd_size", "EINVAL"},
                                                {"no_registers", "EINVAL"},
                                                {"unknown_register", "EINVAL"}});
    CHECK(guest.run("writes_backward") ==
          Json{{"newest_first", 256}, {"head_has_fallen", 1}, {"mixed_directions", "EINVAL"}});
    CHECK(guest.run("stamps_by_its_clock") == Json{{"is_recent", 1}});
}

void check_side_band(const Guest& guest) {
    CHECK(guest.run("follows_switches") ==
          Json{{"sleeps", 5}, {"balance", 0}, {"idle_leaves", 5}, {"comes_from_idle", 5}});
    CHECK(guest.run("maps_data") == Json{{"is_data", 1},
                                         {"protection", 3},
                                         {"flags", 2},
                                         {"is_anonymous", 1},
                                         {"bytes_without_mmap_data", 0}});
    CHECK(guest.run("is_removed_on_exec") == Json{{"kept_hundreds", 2}, {"removed_hundreds", 0}});
    // Debian's 6.1 gives only the total, as a defect keeps it from writing READ records.
    CHECK(guest.run("counts_by_thread") ==
          Json{{"first_hundreds", 1}, {"second_hundreds", 3}, {"total_hundreds", 4}});
}

Json walk_of(int callers) {
    return {{"has_pc", 1}, {"callers", callers}, {"entries_of_one_frame", 2}, {"entries_without_user", 0}};
}

TEST_CASE("a guest on ARM gets registers, stacks, call chains and side-band records as from Linux") {
    const auto [board, triplet, flags, bits] = GENERATE(table<std::string, std::string, std::string, int>(
        {{"virt-a53", arm64_triplet, "", 64},
         {"vexpress-a9", arm32_triplet, "-marm -mapcs-frame -fno-omit-frame-pointer", 32}}));
    CAPTURE(board);
    const Guest guest(board, triplet, flags);
    CHECK(guest.run("walks_frames") == walk_of(3));
    check_samples(guest, bits);
    check_side_band(guest);
    CHECK(guest.run("is_emulated") == Json{{"emulations", 0}, {"alignments", 0}});
}

TEST_CASE("the kernel's walk finds no caller in Thumb code or without frame pointers") {
    CHECK(Guest("vexpress-a9", arm32_triplet, "-mthumb -fno-omit-frame-pointer").run("walks_frames") ==
          walk_of(0));
    CHECK(Guest("virt-a53", arm64_triplet, "-fomit-frame-pointer").run("walks_frames") == walk_of(0));
}

// No MIPS kernel boots here, so these answers follow from Linux's source.
TEST_CASE("a guest on MIPS gets no user frames, and counts the instructions that the kernel emulates") {
    const Guest big_endian("malta-34k", mips32_triplet);
    CHECK(big_endian.run("walks_frames") ==
          Json{{"has_pc", 0}, {"callers", 0}, {"entries_of_one_frame", 1}, {"entries_without_user", 0}});
    check_samples(big_endian, 32);
    check_side_band(big_endian);

    const Guest without_fpu("octeon", mips64el_triplet);
    for (const std::string engine : {"", "--engine step"}) {
        CHECK(without_fpu.run("is_emulated", engine) == Json{{"emulations", 3000}, {"alignments", 1000}});
    }
}

TEST_CASE("a guest on arm64 reads its counters and the kernel's files") {
    const Guest guest("virt-a53", arm64_triplet);
    CHECK(guest.run("reads_its_counters", "--set kernel.perf_user_access=true") ==
          Json{{"agreeing", 20},
               {"on_time", 20},
               {"width", 32},
               {"width_of_cycles", 64},
               {"index_of_cycles", 32},
               {"index_while_disabled", 0},
               {"cycles_in_guests", 0}});
    const Json closed = guest.run("reads_its_counters");
    CHECK(closed["agreeing"] == 0);
    CHECK(closed["index_of_cycles"] == 0);

    const CommandResult files = guest.start("reads_the_kernels_files", "--set board.cpus=2");
    CHECK(Json::parse(files.out) == Json{{"by_type", "none"}, {"type_in_config", "ENOENT"}});
    CHECK_THAT(files.err, Contains(" 23:          0         20     arm-pmu\n") &&
                              Contains(" T handle_mm_fault\n") && Contains("event=0x0008\n"));
}

// These answers follow from the documentation of the sysctl, as the booted kernel runs everything as root.
TEST_CASE("perf_event_paranoid refuses more at each level") {
    const Guest guest("virt-a53", arm64_triplet);
    const auto refused_if = [](bool is_refused) { return is_refused ? "EACCES" : "none"; };
    for (int level = -1; level <= 2; ++level) {
        CHECK(guest.run("is_restricted", fmt::format("--set kernel.perf_event_paranoid={}", level)) ==
              Json{{"kernel", refused_if(level > 1)},
                   {"user", "none"},
                   {"cpu", refused_if(level > 0)},
                   {"large_ring", level < 0 ? "none" : "EPERM"},
                   {"level", level},
                   {"sees_addresses", level > 1 ? 0 : 1}});
    }
    CHECK(guest.run("is_restricted", "--set kernel.perf_event_paranoid=3")["user"] == "EACCES");
    CHECK_THAT(guest.start("is_restricted", "--set kernel.perf_event_paranoid=1.5").err,
               Contains("must be a whole number from -1 to 4"));
}

}  // namespace
}  // namespace pmusim::test
