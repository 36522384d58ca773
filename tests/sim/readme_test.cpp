#include <catch2/catch.hpp>

#include "tests/support/report.hpp"

namespace pmusim::test {

TEST_CASE("the README shows what its command prints") {
    const std::string readme = read_file(source_path("README.md"));
    const std::string prompt = "$ build/pmusim ";
    const std::size_t command = readme.find(prompt) + prompt.size();
    const std::size_t output = readme.find('\n', command) + 1;
    const CommandResult result = run_pmusim(Scratch(), words(readme.substr(command, output - command)));
    CHECK(result.err == readme.substr(output, readme.find("```", output) - output));
}

}  // namespace pmusim::test
