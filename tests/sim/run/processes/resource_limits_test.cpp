// These tests cover a guest's resource limits, and the calls that pmusim lacks.

#include <filesystem>

#include <catch2/catch.hpp>
#include <unistd.h>

#include "tests/support/report.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

/// Most limits do not bind root, so root runs a copy of pmusim as the user "nobody".
CommandResult run_without_privileges(const Scratch& scratch, const Arguments& arguments) {
    if (geteuid() != 0) {
        return run_pmusim(scratch, arguments);
    }
    std::filesystem::copy_file(pmusim_path(), scratch.path("pmusim"));
    std::filesystem::permissions(scratch.folder(), std::filesystem::perms::all);
    return run_command(
        scratch, joined(words("setpriv --reuid=65534 --regid=65534 --clear-groups ./pmusim"), arguments));
}

TEST_CASE("resource limits and the calls on processes give Linux's answers") {
    const std::string triplet = GENERATE(arm32_triplet, arm64_triplet, mips32_triplet, mips64el_triplet);
    CAPTURE(triplet);
    const Scratch scratch;
    build_static_guest(scratch, triplet, process_guest_source("limits.c"), {"-O1", "-D_GNU_SOURCE"});
    const CommandResult result = run_without_privileges(scratch, words("run --max-time 20 ./guest"));
    CHECK(result.status == 0);
    CHECK(result.out == "done\n");
    CHECK_THAT(result.err, !Contains("warning"));
}

TEST_CASE("a missing call fails with one warning and the run goes on") {
    const Scratch scratch;
    build_static_guest(scratch, arm64_triplet, scratch.write("guest.c", R"(
        #include <errno.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        static int gives(long call, int error) { return syscall(call, 0, 0, 0, 0) == -1 && errno == error; }
        int main(void) {
            int right = 0;
            for (int round = 0; round < 3; ++round) {
                right += gives(SYS_mq_open, ENOSYS) + gives(SYS_ptrace, EPERM) + gives(SYS_bpf, ENOSYS);
                right += gives(SYS_rseq, ENOSYS) + gives(9999, ENOSYS);
            }
            return right;
        })"),
                       {});
    const CommandResult result = run_pmusim(scratch, words("run --json report.json ./guest"));
    CHECK(result.status == 15);
    const std::vector<std::string> warnings =
        nlohmann::json::parse(read_file(scratch.path("report.json")))["warnings"];
    REQUIRE(warnings.size() == 3);
    CHECK_THAT(warnings[0], Contains("mq_open") && Contains("ENOSYS"));
    CHECK_THAT(warnings[1], Contains("ptrace") && Contains("--gdb"));
    CHECK_THAT(warnings[2], Contains("BPF"));
    for (const std::string& warning : warnings) {
        CHECK_THAT(result.err, Contains(warning));
        CHECK(result.err.find(warning) == result.err.rfind(warning));
    }
}

}  // namespace
}  // namespace pmusim::test
