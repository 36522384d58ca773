#include <filesystem>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "tests/packaging/help.hpp"
#include "tests/support/pmusim.hpp"

namespace pmusim::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

std::string build_folder() {
    return fs::path(pmusim_path()).parent_path();
}

/// Installs pmusim, moves the prefix so that nothing can depend on its first place, and returns the new path.
std::string install(const Scratch& scratch) {
    run_checked(scratch, {"cmake", "--install", build_folder(), "--prefix", scratch.path("first")});
    fs::rename(scratch.path("first"), scratch.path("prefix"));
    return scratch.path("prefix");
}

TEST_CASE("the installed program tells its version and runs a scenario") {
    const Scratch scratch;
    const std::string program = install(scratch) + "/bin/pmusim";
    CHECK_THAT(run_checked(scratch, {program, "--version"}).out,
               Catch::Matches("pmusim \\d+\\.\\d+\\.\\d+\n"));
    CHECK(run_command(scratch, {program, "scenario", "chained-counters", "--html", "page.html"}).status == 0);
}

TEST_CASE("the manual page has every command and option of the help") {
    const Scratch scratch;
    const std::string file = install(scratch) + "/share/man/man1/pmusim.1";
    const CommandResult page = run_checked(
        scratch, {"env", "LC_ALL=C", "MANWIDTH=200", "man", "--warnings=w", "--local-file", file});
    CHECK(page.err.empty());
    const auto commands = commands_in_help(scratch);
    REQUIRE(commands.at("record").contains("--freq"));
    for (const auto& [command, options] : commands) {
        CHECK_THAT(page.out, Contains(fmt::format("\n   {0}\n       pmusim {0} ", command)));
        for (const std::string& option : options) {
            const bool is_listed = page.out.find(" " + option + ", --") != std::string::npos ||
                                   page.out.find(" " + option + " ") != std::string::npos ||
                                   page.out.find(" " + option + "\n") != std::string::npos;
            CAPTURE(command, option);
            CHECK((is_listed || option == "-h" || option == "--help"));
        }
    }
    CHECK_THAT(page.out, Contains("-F, --freq HZ|max\n              samples a second"));
}

TEST_CASE("the example builds against an installed pmusim and takes its interrupts") {
    const Scratch scratch;
    const std::string prefix = install(scratch);
    fs::copy(prefix + "/share/doc/pmusim/examples/embed", scratch.path("platform"));

    // Every installed header must compile too, in a platform that has headers of the same names.
    std::string includes;
    for (const fs::path& header : fs::recursive_directory_iterator(prefix + "/include")) {
        if (header.has_extension()) {
            includes += "#include <" + header.lexically_relative(prefix + "/include").string() + ">\n";
        }
    }
    fs::create_directory(scratch.path("platform/base"));
    scratch.write("platform/base/bits.hpp", "#error This is the platform's own.\n");
    scratch.write("platform/platform.cpp", read_file(scratch.path("platform/platform.cpp")) + includes);

    run_checked(scratch, {"cmake", "-S", "platform", "-B", "build", "-G", "Ninja",
                          "-DCMAKE_PREFIX_PATH=" + prefix, "-DCMAKE_INCLUDE_CURRENT_DIR=ON"});
    const CommandResult built = run_command(scratch, {"cmake", "--build", "build"});
    INFO(built.out);
    REQUIRE(built.status == 0);
    // Packets take 100 ns, and the GIC takes 20.
    CHECK_THAT(run_checked(scratch, {scratch.path("build/platform")}).out,
               Catch::EndsWith("interrupt 33 at 25020 ns, overflow flags 1\n"
                               "interrupt 33 at 50020 ns, overflow flags 1\n"
                               "interrupt 33 at 75020 ns, overflow flags 1\n"
                               "interrupt 33 at 100020 ns, overflow flags 1\n"));
}

TEST_CASE("the Debian package holds the product and names what it needs") {
    const Scratch scratch;
    run_checked(scratch,
                {"cpack", "--config", build_folder() + "/CPackConfig.cmake", "-B", scratch.path("out")});
    run_checked(scratch, {"sh", "-c", "mv out/pmusim_*.deb pmusim.deb"});
    run_checked(scratch, {"dpkg-deb", "--extract", "pmusim.deb", "root"});
    for (const std::string file :
         {"include/pmusim/pmu/arm_pmu.hpp", "share/bash-completion/completions/pmusim",
          "share/man/man1/pmusim.1.gz", "share/doc/pmusim/copyright",
          "share/doc/pmusim/licences/libcapstone-dev", "share/doc/pmusim/licences/libjs-chart.js"}) {
        CAPTURE(file);
        CHECK(fs::exists(scratch.path("root/usr/" + file)));
    }
    const auto field = [&](const std::string& name) {
        return run_checked(scratch, {"dpkg-deb", "--field", "pmusim.deb", name}).out;
    };
    CHECK(run_checked(scratch, {scratch.path("root/usr/bin/pmusim"), "--version"}).out ==
          "pmusim " + field("Version"));
    CHECK_THAT(field("Depends"),
               Contains("libsystemc (") && Contains("libelf1 (") && Contains("libsystemc-dev"));
    CHECK_THAT(field("Depends"), !Contains("capstone"));
}

}  // namespace
}  // namespace pmusim::test
