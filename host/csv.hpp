#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// A line of a text file, or for CSV the lines of one row.
struct TextRecord {
    /// It has no line break at its end and no byte-order mark at its start.
    std::string text;
    u64 line = 0;
    /// False if the file ends before its line break.
    bool is_ended = false;
};

/// Splits a file at LF, CRLF or CR.
class RecordReader {
public:
    /// With `honours_quotes`, a line break between double quotes belongs to its record.
    RecordReader(std::FILE* file, bool honours_quotes) : file_(file), honours_quotes_(honours_quotes) {}

    /// Empty at the end of the file.
    std::optional<TextRecord> next();

private:
    std::FILE* file_;
    bool honours_quotes_;
    u64 line_ = 1;
};

/// The cells of a record, without their quotes and the spaces around them.
std::vector<std::string> csv_cells(std::string_view record, char separator);

/// Adds the quotes that a cell needs, if any.
std::string csv_quoted(const std::string& cell);

/// One printable line, which a spreadsheet does not take for a formula. It still needs csv_quoted().
std::string spreadsheet_text(std::string_view text);

}  // namespace pmusim
