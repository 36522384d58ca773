#pragma once

#include "tests/docs/shown_output.hpp"

namespace pmusim::test {

struct PageCheck {
    unsigned commands = 0;
    /// Each fault begins with the number of its line in the page.
    Lines faults;
    /// This lists the shown output that differs from what was printed. `refreshed` has it brought up to date.
    Lines stale_output;
    std::string refreshed;
};

/// Runs a Markdown page's commands, in order and in one new folder. docs/develop/extending.md has the
/// conventions.
PageCheck check_page(const std::string& markdown);

}  // namespace pmusim::test
