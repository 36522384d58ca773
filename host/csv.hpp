#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// A TextRecord is a line of a text file, or the lines that make up one CSV row.
struct TextRecord {
    /// The text excludes the final line break and any byte-order mark.
    std::string text;
    u64 line = 0;
    /// This is false if the file ends before the record's line break.
    bool is_terminated = false;
};

/// Splits a file at LF, CRLF or CR.
class RecordReader {
public:
    /// With `honours_quotes`, a line break between double quotes belongs to its record.
    RecordReader(std::FILE* file, bool honours_quotes) : file_(file), honours_quotes_(honours_quotes) {}

    /// Returns the next record, or nothing at the end of the file.
    std::optional<TextRecord> next();

private:
    std::FILE* file_;
    bool honours_quotes_;
    u64 line_ = 1;
};

/// Returns the cells of a record, without their quotes and the spaces around them.
std::vector<std::string> csv_cells(std::string_view record, char separator);

/// Adds the quotes that a cell needs, if any.
std::string csv_quoted(const std::string& cell);

/// Turns the text into one printable line that a spreadsheet does not take for a formula. The result still
/// needs csv_quoted().
std::string spreadsheet_text(std::string_view text);

}  // namespace pmusim
