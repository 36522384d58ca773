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

/// How a sweep's results are written and read back. A row begins with its run, its status and its varied
/// values, and ends with the mark of its sweep.
class SweepRows {
public:
    /// A row that was read from a file.
    struct Stored {
        SweepIdentity::Match match;
        bool failed = false;
        /// Gives the row as pmusim would have written it, under this number.
        std::function<std::string(u64 number)> spell;
    };

    virtual ~SweepRows() = default;

    /// A line, or nothing. It has the columns that the user has added to a header that was read.
    virtual std::string header() const = 0;
    std::string row(u64 run, const RunPlan& plan, const RunResult& result) const;
    /// For a run that gave no result.
    std::string failed_row(u64 run, const std::string& error) const;
    /// Whether a row from one of those two has the status "failed".
    bool has_failed(u64 run, std::string_view row) const;

    virtual bool has_quoted_line_breaks() const = 0;
    /// Takes a file's records in order. Empty for a header or an empty record. Throws an Error with the
    /// reason if the record is neither that nor a row of this sweep.
    virtual std::optional<Stored> read(const std::string& record) = 0;
    /// Whether the text could be this run's row, cut short by a full disk or a crash.
    bool is_torn_row(u64 run, std::string_view text) const;
    /// Whether the text is a whole row, of this sweep or another.
    virtual bool is_whole_row(const std::string& text) const = 0;

protected:
    explicit SweepRows(const SweepIdentity& identity) : identity_(identity) {}

    const SweepIdentity& identity() const { return identity_; }
    /// The run, the status and the varied values.
    nlohmann::ordered_json leading_fields(u64 run, std::string_view status) const;

private:
    /// `fields` has the leading fields, the error, the report and the mark, in this order. The report's
    /// profiles are in `result`, if there is one.
    virtual std::string spell(const nlohmann::ordered_json& fields, const RunResult* result) const = 0;
    /// The start of a row, up to the separator after these leading fields.
    virtual std::string spell_start(const nlohmann::ordered_json& fields) const = 0;
    std::string assemble(u64 run, std::string_view status, const std::string& error,
                         const nlohmann::ordered_json& report, const RunResult* result) const;

    const SweepIdentity& identity_;
};

std::unique_ptr<SweepRows> make_csv_rows(const SweepIdentity& identity);
/// CSV or JSON Lines, as the path's extension says.
std::unique_ptr<SweepRows> sweep_rows_for(const std::string& path, const SweepIdentity& identity);

inline constexpr std::string_view failed_run_status = "failed";

}  // namespace pmusim
