#include "host/csv.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "host/text_table.hpp"

namespace pmusim {
namespace {

/// Returns whether a spreadsheet would evaluate the text as a formula. A leading apostrophe prevents that.
bool looks_like_formula(std::string_view text) {
    const std::size_t first = text.find_first_not_of(' ');
    return first != std::string_view::npos &&
           std::string_view("=+-@\t").find(text[first]) != std::string_view::npos;
}

}  // namespace

std::optional<TextRecord> RecordReader::next() {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    TextRecord record{.line = line_};
    bool is_quoted = false;
    for (int letter = 0; !record.is_terminated && (letter = getc_unlocked(file_)) != EOF;) {
        if (letter == '\r') {
            if (const int following = getc_unlocked(file_); following != '\n') {
                std::ungetc(following, file_);
            }
            letter = '\n';
        }
        line_ += letter == '\n' ? 1 : 0;
        is_quoted = is_quoted != (honours_quotes_ && letter == '"');
        // Text never contains a zero byte, so one ends the record: a binary file may have no line break at
        // all.
        record.is_terminated = (letter == '\n' && !is_quoted) || letter == '\0';
        if (!record.is_terminated || letter == '\0') {
            record.text += static_cast<char>(letter);
        }
    }
    if (record.text.starts_with(byte_order_mark)) {
        record.text.erase(0, byte_order_mark.size());
    }
    return record.is_terminated || !record.text.empty() ? std::optional(std::move(record)) : std::nullopt;
}

std::vector<std::string> csv_cells(std::string_view record, char separator) {
    std::vector<std::string> cells(1);
    bool is_quoted = false;
    char previous = '\0';
    for (const char letter : record) {
        if (letter == '"') {
            // A doubled quote inside a quoted cell stands for one quote.
            is_quoted = !is_quoted;
            cells.back() += is_quoted && previous == '"' ? "\"" : "";
        } else if (letter == separator && !is_quoted) {
            cells.emplace_back();
        } else {
            cells.back() += letter;
        }
        previous = letter;
    }
    for (std::string& cell : cells) {
        boost::trim(cell);
    }
    return cells;
}

std::string csv_quoted(const std::string& cell) {
    if (cell.find_first_of(",;\t\n\"") == std::string::npos) {
        return cell;
    }
    return '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
}

std::string spreadsheet_text(std::string_view text) {
    return boost::replace_all_copy((looks_like_formula(text) ? "'" : "") + printable(text), "\n", " ");
}

}  // namespace pmusim
