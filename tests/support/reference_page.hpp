#pragma once

#include <set>
#include <string>

namespace pmusim::test {

using Names = std::set<std::string>;
/// A comparison with this shows the offending names when it fails, which a test for emptiness would not.
inline const Names no_names;

/// Returns the backquoted names in the first column of a Markdown page's tables, with each `{a,b}` expanded.
/// Only tables whose first heading is `column` count. If `section` is given, they must also lie under a
/// second-level heading that starts with it.
Names documented_names(const std::string& page, const std::string& column, const std::string& section = "");

/// Returns the names that match none of the patterns. In a pattern, `<any>` matches one part of a dotted
/// name.
Names undocumented(const Names& names, const Names& patterns);

/// Returns the patterns that match none of the names.
Names unmatched(const Names& patterns, const Names& names);

}  // namespace pmusim::test
