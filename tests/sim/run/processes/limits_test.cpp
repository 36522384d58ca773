// These tests exceed each limit of docs/reference/limits.md, under a cap on the host's memory, time and disk.

#include <catch2/catch.hpp>

#include "tests/support/report.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

/// Runs pmusim under limits on the host's resources. The board's RAM takes 1 GiB of the address space
/// allowed.
CommandResult run_capped(const Scratch& scratch, const std::string& line) {
    const std::string caps = "ulimit -v 1600000 -t 60 -f 200000; ulimit -S -n 1024; ";
    return run_script(scratch, caps + "exec \"$0\" " + line);
}

void build_greedy(const Scratch& scratch) {
    cross_compile(scratch, arm64_triplet,
                  {"-O1", "-static", "-D_GNU_SOURCE", "-o", "greedy", sim_guest_source("greedy.c")});
}

TEST_CASE("a guest that takes without end is stopped and told why") {
    const Scratch scratch;
    build_greedy(scratch);
    const std::string little_disk = "--set limits.written_mib=8";
    const std::string little_memory = "--set limits.host_memory_mib=64 --set board.memory.size_mib=16";
    const std::vector<std::tuple<std::string, std::string, int, std::string>> cases = {
        {"time", "--max-time 100", 124, "reached the time limit"},
        {"tasks", "--max-time 0.5", 124, "reached the time limit"},
        {"ram", "--set board.memory.size_mib=64", 137, "memory"},
        {"disk", little_disk, 125, "more than 8 MiB to files"},
        {"reserved-disk", little_disk, 125, "limits.written_mib"},
        {"mapped-disk", little_disk, 125, "limits.written_mib"},
        {"names", little_disk, 125, "limits.written_mib"},
        {"memory-file", little_memory, 125, "more than 64 MiB of the host's memory"},
        {"pipes", little_memory, 125, "limits.host_memory_mib"},
        {"mappings", "", 0, "655 hundred: Cannot allocate memory"},
        {"long-call", "", 0, "0x7ffff000\n"},
        {"little", little_disk + " " + little_memory, 0, ""},
    };
    for (const auto& [thing, options, status, cause] : cases) {
        INFO(thing);
        const CommandResult result = run_capped(scratch, fmt::format("run {} ./greedy {}", options, thing));
        CHECK(result.status == status);
        CHECK_THAT(result.err, Contains(cause));
    }
}

TEST_CASE("a guest gets all its descriptors whatever the soft limit of the host") {
    const Scratch scratch;
    build_greedy(scratch);
    const nlohmann::json hard_limit =
        nlohmann::json::parse(run_checked(scratch, {"sh", "-c", "ulimit -Hn"}).out);
    const std::vector<std::string> said = words(run_capped(scratch, "run ./greedy descriptors").out);
    CHECK(said.back() == "files");
    // pmusim keeps a few for itself.
    CHECK(std::stoi(said.front()) >= std::min(4095, hard_limit.get<int>() - 16));
    CHECK(std::stoi(said.front()) <= 4095);
}

TEST_CASE("a recording without end is stopped and both it and the earlier one are kept") {
    const Scratch scratch;
    scratch.write("perf.data", "earlier");
    const CommandResult result = run_capped(scratch, "record -N --set limits.written_mib=1 noploop 100000");
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains("--max-time"));
    CHECK(read_file(scratch.path("perf.data.old")) == "earlier");
    CHECK_THAT(run_checked(scratch, words("perf report --stats")).out, Contains("SAMPLE"));
}

TEST_CASE("what is too large is refused before the run") {
    const auto [line, cause] = GENERATE(table<std::string, std::string>({
        {"run --board huge.toml noploop 1", "at most 1048576 bytes"},
        {"scenario huge.toml", "at most 1048576 bytes"},
        {"boot --image huge.toml", "huge.toml"},
        {"boot --image small --initrd huge.toml", "huge.toml"},
        {"run ./huge.toml", "not an ELF program"},
        {"run --set board.memory.size_mib=16385 noploop 1", "from 1 to 16384"},
        {"run --board virt-a53 --set board.memory.size_mib=16384 noploop 1", "cannot reserve"},
        {"run --set core.l1d.size_kib=131072 noploop 1", "from 1 to 65536"},
        {"run --set board.cpus=100000 noploop 1", "board.cpus"},
        {"stat -e $(yes cycles | head -n 257 | paste -sd,) noploop 1", "256"},
        {"record -m 1G noploop 1", "from 1 to 65536 pages"},
        {"sweep --vary seed=1..1000000000000 -o rows.csv -- run noploop 1", "at most 1000000 runs"},
        {"sweep --vary seed=1..1001 --vary kernel.hz=1..1000 -o rows.csv -- run noploop 1",
         "at most 1000000 runs"},
        {"sweep --vary seed=1,2 -j 513 -o rows.csv -- run noploop 1", "512"},
    }));
    INFO(line);
    const Scratch scratch;
    scratch.write("small", std::string(4, '\0'));
    std::filesystem::resize_file(scratch.write("huge.toml", ""), std::uintmax_t{1} << 36);
    const CommandResult result = run_capped(scratch, line);
    CHECK(result.status == 125);
    CHECK_THAT(result.err, Contains(cause));
}

TEST_CASE("a guest's name cannot steer the terminal") {
    const Scratch scratch;
    build_greedy(scratch);
    CHECK_THAT(run_capped(scratch, "run ./greedy terminal").err, Contains(R"(?[2J\xc2\x9b0m)"));
}

}  // namespace
}  // namespace pmusim::test
