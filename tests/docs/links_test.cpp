// Every link between the pages, and every path of the project that they name, must lead somewhere.

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <regex>
#include <set>

#include <catch2/catch.hpp>
#include <fmt/format.h>

#include "tests/docs/shown_output.hpp"
#include "tests/support/command.hpp"

namespace pmusim::test {
namespace {

namespace fs = std::filesystem;

/// Returns the lines outside fenced blocks.
Lines prose_of(const fs::path& page) {
    Lines prose;
    bool in_block = false;
    for (const std::string& line : trimmed_lines(read_file(page))) {
        in_block = in_block != line.starts_with("```");
        if (!in_block) {
            prose.push_back(line);
        }
    }
    return prose;
}

Lines captures_in(const fs::path& page, const std::regex& pattern) {
    Lines captures;
    for (const std::string& line : prose_of(page)) {
        captures.insert(captures.end(), std::sregex_token_iterator(line.begin(), line.end(), pattern, 1), {});
    }
    return captures;
}

Lines links_in(const fs::path& page) {
    static const std::regex link(R"(\]\((?!https?:)([^)]+)\))");
    return captures_in(page, link);
}

/// Returns the anchors that Markdown viewers give to the page's headings.
std::set<std::string> anchors_in(const fs::path& page) {
    static const std::regex heading("^#+ (.*)");
    std::set<std::string> anchors;
    for (std::string title : captures_in(page, heading)) {
        std::erase_if(title, [](unsigned char letter) {
            return std::isalnum(letter) == 0 && letter != ' ' && letter != '-' && letter != '_';
        });
        std::ranges::transform(title, title.begin(), [](unsigned char letter) {
            return letter == ' ' ? '-' : std::tolower(letter);
        });
        anchors.insert(title);
    }
    return anchors;
}

fs::path target_of(const fs::path& page, const std::string& link) {
    const std::string file = link.substr(0, link.find('#'));
    return file.empty() ? page : (page.parent_path() / file).lexically_normal();
}

Lines dead_ends_in(const fs::path& root, const fs::path& page) {
    Lines dead_ends;
    for (const std::string& link : links_in(page)) {
        const fs::path target = target_of(page, link);
        const std::size_t mark = link.find('#');
        if (!fs::exists(target) ||
            (mark != std::string::npos && !anchors_in(target).contains(link.substr(mark + 1)))) {
            dead_ends.push_back(link);
        }
    }
    // A path with capitals or a * in it is a pattern, and is not checked.
    static const std::regex path(
        "`((?:base|host|pmu|interrupts|devices|cores|kernel|process|sim|configs|workloads|scripts|packaging|"
        "docs|tests|examples)/[-a-z0-9_./]*)[` ]");
    for (const std::string& named : captures_in(page, path)) {
        if (!fs::exists(root / named)) {
            dead_ends.push_back(named);
        }
    }
    return dead_ends;
}

fs::path readme() {
    return source_path("README.md");
}

std::set<fs::path> all_pages() {
    std::set<fs::path> pages = {readme(), source_path("CHANGELOG.md")};
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(source_path("docs"))) {
        if (entry.path().extension() == ".md") {
            pages.insert(entry.path());
        }
    }
    return pages;
}

}  // namespace

TEST_CASE("every link and path in the pages leads somewhere") {
    for (const fs::path& page : all_pages()) {
        CAPTURE(page);
        CHECK_THAT(dead_ends_in(readme().parent_path(), page), Catch::Equals(Lines{}));
    }
}

TEST_CASE("the manual's index or the course's links to every page") {
    std::set<fs::path> linked;
    for (const char* name : {"docs/README.md", "docs/learn/README.md"}) {
        const fs::path index = source_path(name);
        linked.insert(index);
        for (const std::string& link : links_in(index)) {
            linked.insert(target_of(index, link));
        }
    }
    for (const fs::path& page : all_pages()) {
        CAPTURE(page);
        CHECK(linked.contains(page));
    }
}

TEST_CASE("a link or path that leads nowhere is found") {
    const Scratch tree;
    fs::create_directory(tree.path("scripts"));
    tree.write("scripts/demo", "");
    tree.write("other.md", "# The CTIs' `power`\n```\n# No heading\n```\n");
    const std::string page =
        tree.write("page.md",
                   "## Here\n[a](other.md#the-ctis-power), [b](#here), `scripts/demo -x`\n"
                   "[c](gone.md), [d](other.md#no-heading), [e](#there), `scripts/gone`\n");
    CHECK(dead_ends_in(tree.folder(), page) ==
          Lines{"gone.md", "other.md#no-heading", "#there", "scripts/gone"});
}

}  // namespace pmusim::test
