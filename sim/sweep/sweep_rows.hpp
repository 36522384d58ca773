#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "sim/analysis/run.hpp"
#include "sim/sweep/sweep_identity.hpp"

namespace pmusim {

/// Formats a sweep's results as rows, and parses them again. A row begins with its run, its status and its
/// varied values, and ends with its sweep's tag (see SweepIdentity).
class SweepRows {
public:
    /// Describes a row that was read from a file.
    struct Stored {
        SweepIdentity::Match match;
        bool failed = false;
        /// Returns the row as pmusim would have written it, under this number.
        std::function<std::string(u64 number)> format_row;
    };

    virtual ~SweepRows() = default;

    /// Returns the header line, which is empty if the format has none. It includes any columns that the user
    /// has added to a header that was read.
    virtual std::string header() const = 0;
    std::string row(u64 run, const RunPlan& plan, const RunResult& result) const;
    /// Returns the row of a run that gave no result.
    std::string failed_row(u64 run, const std::string& error) const;
    /// Returns whether a row from row() or failed_row() has the status "failed".
    bool has_failed(u64 run, std::string_view row) const;

    virtual bool has_quoted_line_breaks() const = 0;
    /// Parses the file's next record. Returns nothing for a header or an empty record. Throws an Error with
    /// the reason if the record is neither of those, nor a row of this sweep.
    virtual std::optional<Stored> read(const std::string& record) = 0;
    /// Returns whether the text could be this run's row, cut short by a full disk or a crash.
    bool is_torn_row(u64 run, std::string_view text) const;
    /// Returns whether the text is a whole row, of this sweep or another.
    virtual bool is_whole_row(const std::string& text) const = 0;

protected:
    explicit SweepRows(const SweepIdentity& identity) : identity_(identity) {}

    const SweepIdentity& identity() const { return identity_; }
    /// Returns the fields that begin a row: the run, the status and the varied values.
    nlohmann::ordered_json leading_fields(u64 run, std::string_view status) const;

private:
    /// Formats a row. `fields` has the leading fields, the error, the report and the tag, in this order. The
    /// report's profiles are in `result`, if there is one.
    virtual std::string format_row(const nlohmann::ordered_json& fields, const RunResult* result) const = 0;
    /// Formats the start of a row, up to and including the separator after these leading fields.
    virtual std::string format_row_start(const nlohmann::ordered_json& fields) const = 0;
    std::string assemble(u64 run, std::string_view status, const std::string& error,
                         const nlohmann::ordered_json& report, const RunResult* result) const;

    const SweepIdentity& identity_;
};

std::unique_ptr<SweepRows> make_csv_rows(const SweepIdentity& identity);
/// Returns the format that the path's extension selects, which is CSV or JSON Lines.
std::unique_ptr<SweepRows> sweep_rows_for(const std::string& path, const SweepIdentity& identity);

inline constexpr std::string_view failed_run_status = "failed";

}  // namespace pmusim
