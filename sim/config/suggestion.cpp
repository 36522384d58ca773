#include "sim/config/suggestion.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace pmusim {
namespace {

std::size_t edit_distance(std::string_view first, std::string_view second) {
    std::vector<std::size_t> row(second.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : first) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const std::size_t replaced = diagonal + (letter == second[column - 1] ? 0 : 1);
            diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
        }
    }
    return row.back();
}

}  // namespace

std::string suggestion(std::string_view typed, const std::vector<std::string>& names) {
    const auto distance = [&](const std::string& name) {
        const bool lacks_only_its_table = name.ends_with(fmt::format(".{}", typed));
        return lacks_only_its_table ? 1 : edit_distance(typed, name);
    };
    const auto nearest = std::ranges::min_element(names, {}, distance);
    if (nearest == names.end() || distance(*nearest) > std::max<std::size_t>(2, typed.size() / 3)) {
        return "";
    }
    return fmt::format(" (did you mean '{}'?)", *nearest);
}

}  // namespace pmusim
