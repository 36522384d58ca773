#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "sim/config/sweep.hpp"

namespace pmusim {

/// How a sweep's results are spelt. A row is one line, which begins with its run and status and ends with the
/// mark of its sweep.
class SweepRows {
public:
    struct Known {
        u64 run = 0;
        bool failed = false;
        /// An earlier version of pmusim wrote it.
        bool is_earlier = false;
    };

    virtual ~SweepRows() = default;

    /// A line, or nothing.
    virtual std::string header() const = 0;
    std::string row(u64 run, const nlohmann::ordered_json& report) const;
    /// For a run that gave no report.
    std::string failed_row(u64 run, const std::string& error) const;

    /// Empty unless the line, with its line break, is a row of this sweep.
    std::optional<Known> recognise(std::string_view line) const;
    /// Whether the text is a row that was cut short, and so is of no use to any sweep.
    bool is_torn(std::string_view text) const;

protected:
    /// The fixed text of a row: before its run, before its status, and after its mark.
    struct Frame {
        std::string_view opening;
        std::string_view before_status;
        std::string_view closing;
    };

    SweepRows(const Sweep& sweep, const std::vector<u64>& fingerprints, Frame frame);

private:
    /// `fields` has the run, the status, the varied keys, the error, the report and the mark, in this order.
    virtual std::string spell(const nlohmann::ordered_json& fields) const = 0;
    std::string assemble(u64 run, std::string_view status, const std::string& error,
                         const nlohmann::ordered_json& report) const;

    const Sweep& sweep_;
    /// New rows get the first.
    std::vector<std::string> marks_;
    Frame frame_;
};

/// CSV or JSON Lines, as the path's extension says. `events` are the names of those that each run opens.
/// `fingerprints` are this version's, and then those of earlier ones.
std::unique_ptr<SweepRows> sweep_rows_for(const std::string& path, const Sweep& sweep,
                                          const std::vector<u64>& fingerprints,
                                          const std::vector<std::string>& events);

}  // namespace pmusim
