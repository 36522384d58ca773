// Holds the sources to the table of folders in docs/architecture.md.

#include <algorithm>
#include <filesystem>
#include <regex>

#include <catch2/catch.hpp>
#include <fmt/format.h>
#include <fnmatch.h>

#include "tests/docs/shown_output.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test {
namespace {

namespace fs = std::filesystem;

struct Layer {
    std::string folder;
    /// Each is a folder, or a pattern for some of its files.
    Lines may_include;
};

std::vector<Layer> layers_in(const std::string& page) {
    const std::regex row(R"(^\| `(\w+/)` \|([^|]*)\|)");
    const std::regex quoted("`([^`]+)`");
    std::vector<Layer> layers;
    for (const std::string& line : trimmed_lines(page.substr(page.find("| Folder | May include |")))) {
        if (!line.starts_with('|')) {
            break;
        }
        if (std::smatch cells; std::regex_search(line, cells, row)) {
            const std::sregex_token_iterator first(cells[2].first, cells[2].second, quoted, 1);
            layers.push_back({cells[1], Lines(first, std::sregex_token_iterator())});
        }
    }
    return layers;
}

/// The headers of the project that a file names, each from the project's root.
Lines headers_of(const fs::path& root, const fs::path& file) {
    static const std::regex directive(R"(^\s*#\s*include\s*["<]([^">]+))");
    Lines headers;
    for (const std::string& line : trimmed_lines(read_file(root / file))) {
        std::smatch found;
        if (line.find("include") == std::string::npos || !std::regex_search(line, found, directive)) {
            continue;
        }
        for (const fs::path& header : {file.parent_path() / found.str(1), fs::path(found.str(1))}) {
            if (fs::is_regular_file(root / header)) {
                headers.push_back(header.lexically_normal());
                break;
            }
        }
    }
    return headers;
}

/// The NAME of a file under cores/isa/NAME/, if NAME.hpp there makes that folder an instruction set.
std::string instruction_set_of(const fs::path& root, const std::string& file) {
    static const std::regex folder(R"(^cores/isa/(\w+)/)");
    std::smatch found;
    const bool is_one =
        std::regex_search(file, found, folder) && fs::exists(root / found.str() / (found.str(1) + ".hpp"));
    return is_one ? found.str(1) : "";
}

bool may_include(const fs::path& root, const Layer& layer, const std::string& file,
                 const std::string& header) {
    if (const std::string theirs = instruction_set_of(root, header);
        !theirs.empty() && file.starts_with("cores/")) {
        return theirs == instruction_set_of(root, file);
    }
    return header.starts_with(layer.folder) ||
           std::ranges::any_of(layer.may_include, [&](const std::string& allowed) {
               return header.starts_with(allowed) || fnmatch(allowed.c_str(), header.c_str(), 0) == 0;
           });
}

Lines forbidden_includes(const fs::path& root, const std::vector<Layer>& layers) {
    Lines faults;
    for (const Layer& layer : layers) {
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / layer.folder)) {
            const fs::path file = entry.path().lexically_relative(root);
            if (file.extension() != ".cpp" && file.extension() != ".hpp") {
                continue;
            }
            for (const std::string& header : headers_of(root, file)) {
                if (!may_include(root, layer, file, header)) {
                    faults.push_back(fmt::format("{} includes {}", file.string(), header));
                }
            }
        }
    }
    return faults;
}

std::vector<Layer> documented_layers() {
    return layers_in(read_file(source_path("docs/architecture.md")));
}

}  // namespace

TEST_CASE("each folder includes only what the architecture page allows") {
    CHECK_THAT(forbidden_includes(source_path("."), documented_layers()), Catch::Equals(Lines{}));
}

TEST_CASE("the architecture page has every library and lets each include only those above it") {
    Lines above;
    for (const Layer& layer : documented_layers()) {
        for (const std::string& allowed : layer.may_include) {
            CHECK_THAT(above, Catch::VectorContains(allowed.substr(0, allowed.find('/') + 1)));
        }
        above.push_back(layer.folder);
    }
    const std::string build = read_file(source_path("CMakeLists.txt"));
    const std::regex library(R"(\npmusim_layer\((\w+))");
    Lines built;
    for (std::sregex_iterator found(build.begin(), build.end(), library); found != std::sregex_iterator();
         ++found) {
        built.push_back(found->str(1) + "/");
    }
    CHECK_THAT(above, Catch::UnorderedEquals(built));
}

TEST_CASE("an include against the order is found") {
    const auto [file, header, is_allowed] = GENERATE(table<std::string, std::string, bool>({
        {"sim/a.cpp", R"("kernel/kernel.hpp")", true},
        {"kernel/a.cpp", R"("pmu/arm_registers.hpp")", true},
        {"kernel/a.cpp", R"("cores/isa/one/one.hpp")", true},
        {"cores/isa/one/deep/a.cpp", R"("cores/isa/one/one.hpp")", true},
        {"base/a.hpp", "<vector>", true},
        {"base/a.hpp", R"("kernel/kernel.hpp")", false},
        {"base/a.hpp", "<kernel/kernel.hpp>", false},
        {"base/a.hpp", R"("../kernel/kernel.hpp")", false},
        {"cores/a.cpp", R"("pmu/arm_registers.hpp")", false},
        {"kernel/deep/a.cpp", R"("pmu/arm.hpp")", false},
        {"sim/a.cpp", R"("tests/helper.hpp")", false},
        {"cores/isa/two/a.cpp", R"("cores/isa/one/one.hpp")", false},
        {"cores/engine/a.cpp", R"("cores/isa/one/one.hpp")", false},
    }));
    CAPTURE(file, header);
    const Scratch tree;
    const std::vector<Layer> layers = documented_layers();
    for (const Layer& layer : layers) {
        fs::create_directory(tree.path(layer.folder));
    }
    for (const char* present :
         {"kernel/kernel.hpp", "pmu/arm.hpp", "pmu/arm_registers.hpp", "tests/helper.hpp",
          "cores/isa/one/one.hpp", "cores/isa/two/two.hpp", file.c_str()}) {
        fs::create_directories(fs::path(tree.path(present)).parent_path());
        tree.write(present, "");
    }
    tree.write(file, fmt::format("#include {}\n", header));
    CHECK(forbidden_includes(tree.folder(), layers).size() == (is_allowed ? 0 : 1));
}

}  // namespace pmusim::test
