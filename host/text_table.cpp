#include "host/text_table.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

namespace pmusim {
namespace {

/// U+0080 to U+009F, which a terminal takes as it does an escape and a letter.
bool starts_with_c1_control(std::string_view text) {
    return text >= "\xc2\x80" && text < "\xc2\xa0";
}

}  // namespace

std::string grouped(u64 number) {
    return fmt::format("{}", fmt::group_digits(number));
}

std::string printable(std::string_view text) {
    std::string result;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const unsigned char letter = text[index];
        const bool is_control = (std::iscntrl(letter) != 0 && letter != '\n' && letter != '\t') ||
                                starts_with_c1_control(text.substr(index)) ||
                                (index > 0 && starts_with_c1_control(text.substr(index - 1)));
        result += is_control ? fmt::format("\\x{:02x}", letter) : std::string(1, letter);
    }
    return result;
}

std::string text_table(std::string_view alignments, const std::vector<TextRow>& rows,
                       std::string_view indent) {
    std::vector<std::size_t> widths(alignments.size());
    for (const TextRow& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], row[column].size());
        }
    }
    std::string table;
    for (const TextRow& row : rows) {
        std::string line(indent);
        for (std::size_t column = 0; column < row.size(); ++column) {
            line += alignments[column] == '>' ? fmt::format("{:>{}}  ", row[column], widths[column])
                                              : fmt::format("{:<{}}  ", row[column], widths[column]);
        }
        table += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    }
    return table;
}

}  // namespace pmusim
