#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "sim/sweep/sweep.hpp"

namespace pmusim {

/// Decides which run of a sweep a stored row stands for. The row's varied values say that, and not its
/// number, which changes when the sweep grows. Its `sweep` field, the mark, says whether it belongs at all.
class SweepIdentity {
public:
    /// A row's top-level fields, as text.
    using Fields = std::map<std::string, std::string>;

    struct Command {
        /// Of the command and of the files that these varied values name.
        std::function<u64(const std::vector<std::string>& values)> fingerprint;
        /// The names of the events that each run opens.
        std::vector<std::string> events;
        /// The report's fields that the command decides, such as the seed, unless they are varied.
        Fields fields;
    };

    struct Match {
        /// Empty if the sweep no longer has the row's values.
        std::optional<u64> run;
        /// Of the pmusim that wrote the row. Empty for versions up to 0.2.0, whose marks have none.
        std::string version;
    };

    SweepIdentity(const Sweep& sweep, Command command);

    const Sweep& sweep() const { return sweep_; }
    const std::vector<std::string>& events() const { return command_.events; }
    std::string mark_of(u64 run) const;

    /// Whether the text is a whole mark, of any sweep.
    static bool is_mark(const std::string& text);
    /// `row` must have a mark. Throws an Error with the reason if the row is another sweep's.
    Match match(const Fields& row) const;

private:
    /// The places among an axis's values of those that a cell may stand for.
    std::vector<u64> candidates(std::size_t axis, const std::string& cell) const;
    std::optional<u64> find_run(const Fields& row) const;
    void check_unversioned(const Fields& row, bool is_in_sweep) const;

    const Sweep& sweep_;
    Command command_;
    /// For each axis, the places of its values by their normal form.
    std::vector<std::multimap<std::string, u64>> places_;
};

/// A varied value as a row has it: a number, truth value or list as such, and anything else as text.
nlohmann::ordered_json typed_value(const std::string& key, const std::string& value);
/// A string's content, or the JSON of anything else.
std::string field_text(const nlohmann::ordered_json& value);

}  // namespace pmusim
