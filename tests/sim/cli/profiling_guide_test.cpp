// Follows docs/use/profiling.md as its reader would.

#include <regex>

#include <catch2/catch.hpp>

#include "tests/support/report.hpp"

namespace pmusim::test {
namespace {

using Catch::Contains;

/// Returns the text of all code blocks in one language.
std::string blocks_in(const std::string& page, const std::string& language) {
    const std::string opening = "```" + language + "\n";
    std::string text;
    for (std::size_t start = page.find(opening); start != std::string::npos;
         start = page.find(opening, start)) {
        start += opening.size();
        text += page.substr(start, page.find("```", start) - start);
    }
    return text;
}

/// Removes the figures from a line. They depend on the compiler and the cores' timing, so only the words are
/// compared.
std::string without_figures(const std::string& line) {
    return std::regex_replace(line, std::regex(R"(0x[0-9a-f]+|[-+\d.,%# ])"), "");
}

}  // namespace

TEST_CASE("the profiling guide leads from a C file to a flame graph") {
    const std::string page = read_file(source_path("docs/use/profiling.md"));
    const Scratch scratch;
    scratch.write("waves.c", blocks_in(page, "c"));
    std::filesystem::create_symlink(pmusim_path(), scratch.path("pmusim"));
    const CommandResult result =
        run_checked(scratch, {"sh", "-ec", "PATH=$PWD:$PATH\n" + blocks_in(page, "sh")});

    CHECK_THAT(result.out, Contains("libm.so.6") && Contains("vcmpe.f64"));
    CHECK_THAT(read_file(scratch.path("waves.folded")),
               Contains(";main;median;qsort;") && Contains(";main;fill;"));
    CHECK_THAT(read_file(scratch.path("waves.svg")),
               Contains("<title>compare (") && Contains("<title>fill ("));

    const std::string printed = without_figures(result.err);
    std::istringstream quoted(blocks_in(page, "text"));
    unsigned lines = 0;
    for (std::string line; std::getline(quoted, line); ++lines) {
        CHECK_THAT(printed, Contains(without_figures(line)));
    }
    CHECK(lines > 0);
}

}  // namespace pmusim::test
