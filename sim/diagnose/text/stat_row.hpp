#pragma once

// These functions parse one row of `perf stat` in each of its three layouts.

#include <optional>
#include <string_view>

#include "sim/diagnose/observations.hpp"

namespace pmusim::diagnose {

/// What has been read above a row decides how it is understood.
struct TableContext {
    /// Under a heading, a row may name any event. Elsewhere it must not be mistaken for a sentence.
    bool has_heading = false;
    /// simpleperf's columns of threads and CPUs are known only from their titles.
    std::size_t leading_columns = 0;
    bool has_cpu_column = false;
};

std::optional<Count> parse_table_row(std::string_view line, const TableContext& context);

/// Parses a row of -x.
std::optional<Count> parse_separated_row(std::string_view line);

/// Parses the inside of an object of -j. With a decimal comma it is not valid JSON.
std::optional<Count> parse_json_row(std::string_view object);

/// Returns the running share in the text that follows an event's name, but not the spread that -r prints.
std::optional<double> find_running_share(std::string_view text);

}  // namespace pmusim::diagnose
