#include "sim/config/suggestion.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include <fmt/format.h>

namespace pmusim {
namespace {

std::string_view last_part(std::string_view key) {
    return key.substr(key.rfind('.') + 1);
}

}  // namespace

std::size_t edit_distance(std::string_view first, std::string_view second) {
    std::vector<std::size_t> row(second.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const unsigned char letter : first) {
        std::size_t diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const bool is_same =
                std::tolower(letter) == std::tolower(static_cast<unsigned char>(second[column - 1]));
            const std::size_t replaced = diagonal + (is_same ? 0 : 1);
            diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
        }
    }
    return row.back();
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& names) {
    constexpr std::size_t longest_name = 256;
    if (typed.size() > longest_name) {
        return "";
    }
    const std::size_t farthest = std::max<std::size_t>(2, typed.size() / 3);
    const auto distance = [&](const std::string& name) -> std::size_t {
        if (name.ends_with(fmt::format(".{}", typed))) {
            return 1;
        }
        const bool is_in_another_table = last_part(name) == last_part(typed);
        const bool is_cut_short = typed.size() > farthest && name.starts_with(typed);
        const std::size_t edits = edit_distance(typed, name);
        return is_in_another_table || is_cut_short ? std::min(edits, farthest) : edits;
    };
    const auto nearest = std::ranges::min_element(
        names, {}, [&](const std::string& name) { return std::pair(distance(name), name.size()); });
    if (nearest == names.end() || distance(*nearest) > farthest) {
        return "";
    }
    return fmt::format(" (did you mean '{}'?)", *nearest);
}

}  // namespace pmusim
