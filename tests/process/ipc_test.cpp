#include <string>

#include <catch2/catch.hpp>

#include "tests/support/pmusim.hpp"
#include "tests/support/toolchain.hpp"

namespace pmusim::test {
namespace {

struct Port {
    const char* triplet;
    const char* board;
};

void check_passes(const CommandResult& result) {
    CAPTURE(result.err);
    CHECK(result.status == 0);
    CHECK_THAT(result.out, Catch::StartsWith("0 of "));
}

/// Runs the parts of a self-checking guest on each layout of structures and constants. The first list of
/// parts also runs natively, which holds the guest's expectations to the host's Linux.
void check_parts(const std::string& name, const Arguments& parts, const Arguments& simulated_parts) {
    const Scratch scratch;
    const std::string source = process_guest_source(name);
    build_native_program(scratch, source);
    check_passes(run_command(scratch, joined({scratch.path("native")}, parts)));
    for (const Port& port : {Port{arm32_triplet, "pandaboard"}, Port{arm64_triplet, "virt-a53"},
                             Port{mips32_triplet, "malta-34k"}, Port{mips64_triplet, "octeon"}}) {
        CAPTURE(port.triplet);
        build_static_guest(scratch, port.triplet, source, {"-D_GNU_SOURCE"});
        check_passes(run_pmusim(
            scratch, joined(joined({"run", "--board", port.board, "./guest"}, parts), simulated_parts)));
    }
}

TEST_CASE("sockets between guests behave as on Linux and reach nothing else") {
    // A host may have no IPv6.
    check_parts("sockets.c", {"unix_names", "ancillary", "readiness", "ipv4"}, {"ipv6", "isolation"});
}

TEST_CASE("splice and signalfd and pidfds and System V IPC behave as on Linux") {
    check_parts(
        "ipc.c",
        {"pipes", "splicing", "descriptors", "file_controls", "shared_memory", "semaphores", "messages"},
        {"keys", "exclusive_waits"});
}

}  // namespace
}  // namespace pmusim::test
