#include "host/text_table.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>

#include <fmt/format.h>

namespace pmusim {
namespace {

/// The C1 controls are U+0080 to U+009F. A terminal treats each like ESC followed by a letter.
bool starts_with_c1_control(std::string_view text) {
    return text >= "\xc2\x80" && text < "\xc2\xa0";
}

/// Spells out every control character but those in `kept`.
std::string escape_controls(std::string_view text, std::string_view kept) {
    std::string result;
    result.reserve(text.size());
    for (std::size_t index = 0; index < text.size(); ++index) {
        const unsigned char letter = text[index];
        const bool is_control =
            isascii(letter) != 0
                ? std::iscntrl(letter) != 0 && kept.find(text[index]) == std::string_view::npos
                : starts_with_c1_control(text.substr(index)) ||
                      (index > 0 && starts_with_c1_control(text.substr(index - 1)));
        if (is_control) {
            result += fmt::format("\\x{:02x}", letter);
        } else {
            result += text[index];
        }
    }
    return result;
}

}  // namespace

std::string grouped(u64 number) {
    return fmt::format("{}", fmt::group_digits(number));
}

std::string printable(std::string_view text) {
    return escape_controls(text, "\n\t");
}

std::string printable_line(std::string_view text) {
    return escape_controls(text, "\t");
}

std::string wrapped(const std::string& label, const std::string& text) {
    constexpr std::size_t line_width = 100;
    std::istringstream words(text);
    std::string lines;
    std::string line = label;
    for (std::string word; words >> word;) {
        if (std::string value; word == "--set" && words >> value) {
            word += " " + value;
        }
        if (line.size() > label.size() && line.size() + word.size() >= line_width) {
            lines += line + "\n";
            line.assign(label.size(), ' ');
        }
        line += (line.size() > label.size() ? " " : "") + word;
    }
    return lines + line + "\n";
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
