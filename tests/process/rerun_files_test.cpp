// These tests cover what a rerun of explain sees of the host's files, and what is kept for it.

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "tests/support/pmusim.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

constexpr const char* explain = "TMPDIR=tmp $0 explain -N -c 100000 --set kernel.max_sample_rate=1000";

/// Runs a script after making the folder that `explain` above names in TMPDIR.
CommandResult run_with_tmp(const Scratch& scratch, const std::string& script) {
    return run_script(scratch, "mkdir -p tmp; " + script);
}

void build_guest(const Scratch& scratch, const std::string& body) {
    scratch.write("guest.c", fmt::format(R"(
        #include <fcntl.h>
        #include <stdlib.h>
        #include <sys/stat.h>
        #include <unistd.h>
        #define MUST(condition) if (!(condition)) exit(1)
        char bytes[1 << 20];
        int main(int argc, char** argv) {{
            {}
            for (long turn = 300000000; turn > 0; --turn) __asm__ volatile("");
        }})",
                                         body));
    build_static_guest(scratch, arm64_triplet, "guest.c", {"-O1", "-D_GNU_SOURCE"});
}

// Each guest spins only if it finds what it expects, so a rerun that sees anything else confirms nothing.
void check_that_reruns_agree(const CommandResult& result) {
    CAPTURE(result.err);
    CHECK(result.status == 0);
    CHECK_THAT(result.err, Contains("Confirmed") && !Contains("status"));
}

TEST_CASE("a rerun finds a tree as the first run did and changes it as Linux would") {
    const Scratch scratch;
    const std::string source = process_guest_source("rummages.c");
    build_static_guest(scratch, arm64_triplet, source, {"-O1", "-D_GNU_SOURCE"});
    build_native_program(scratch, source);
    constexpr const char* script = R"(
        set -e
        rm -rf tree expected; ./native make; did=$(./native {0}); mv tree expected
        ./native make; ulimit -n {2}
        {1} ./guest {0} $(./native look) $did
        diff -r --no-dereference tree expected >&2)";
    for (int seed = 1; seed <= 6; ++seed) {
        CAPTURE(seed);
        // With few descriptors the first run cannot hold every file open, and copies the rest.
        const int descriptors = seed % 2 == 0 ? 32 : 1024;
        check_that_reruns_agree(run_with_tmp(scratch, fmt::format(script, seed, explain, descriptors)));
        CHECK(std::filesystem::is_empty(scratch.path("tmp")));
    }
}

TEST_CASE("only what the first run overwrites is kept") {
    const Scratch scratch;
    build_guest(scratch, R"(
        const int file = open("large", O_RDWR);
        MUST(pread(file, bytes, 2, 5000) == 2 && bytes[0] == 'y' && pwrite(file, "n", 1, 5000) == 1);
        MUST(write(open("large", O_WRONLY | O_APPEND), "n", 1) == 1 && rename("large", "moved") == 0);
        const int sparse = open("sparse", O_RDWR);
        MUST(lseek(sparse, 0, SEEK_DATA) == 1 << 30 && read(sparse, bytes, 9) == 2 && bytes[0] == 'z');
        MUST(ftruncate(sparse, 0) == 0 && unlink("moved") == 0);)");
    // A copy of either file would pass the limit.
    check_that_reruns_agree(
        run_with_tmp(scratch, fmt::format("yes | head -c 8M >large; truncate -s 1G sparse; echo z >>sparse; "
                                          "{} --set limits.written_mib=1 ./guest",
                                          explain)));
}

TEST_CASE("a program that overwrites more than can be kept is run once") {
    const Scratch scratch;
    build_guest(scratch, R"(MUST(write(open("large", O_WRONLY | O_TRUNC), "new", 3) == 3);)");
    const CommandResult result = run_with_tmp(
        scratch, fmt::format("yes | head -c 2M >large; {} --set limits.written_mib=1 ./guest", explain));
    CHECK(result.status == 0);
    CHECK_THAT(result.err, Contains("limits.written_mib") && Contains("throttled") && !Contains("Confirmed"));
    CHECK(read_file(scratch.path("large")) == "new");
}

TEST_CASE("a rerun has named pipes and programs of its own") {
    const Scratch scratch;
    build_guest(scratch, R"(
        if (argc == 2) return write(open("pipe", O_WRONLY), "hi", 2) != 2;
        if (fork() == 0) return execl("./helper", "helper", "write", NULL);
        MUST(read(open("pipe", O_RDONLY), bytes, 9) == 2 && unlink("pipe") == 0 && unlink("helper") == 0);)");
    check_that_reruns_agree(
        run_with_tmp(scratch, fmt::format("mkfifo pipe; cp guest helper; {} ./guest", explain)));
}

}  // namespace
}  // namespace pmusim::test
