#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "sim/sweep/sweep.hpp"

namespace pmusim {

/// Decides which run of a sweep a stored row belongs to. It goes by the row's varied values, because the
/// row's number changes when the sweep grows. The row's `sweep` field holds a tag, with a version and a
/// fingerprint, which says whether the row is from this sweep at all.
class SweepIdentity {
public:
    /// Holds a row's top-level fields as text.
    using Fields = std::map<std::string, std::string>;

    struct Command {
        /// Returns the fingerprint of the command and of the files that these varied values name.
        std::function<u64(const std::vector<std::string>& values)> fingerprint;
        /// These are the names of the events that each run opens.
        std::vector<std::string> events;
        /// These are the report's fields that the command fixes, such as the seed. Any that are varied are
        /// ignored.
        Fields fields;
    };

    struct Match {
        /// This is empty if the sweep no longer has the row's values.
        std::optional<u64> run;
        /// This is the version of pmusim that wrote the row. It is empty for versions up to 0.2.0, whose tags
        /// have none.
        std::string version;
    };

    SweepIdentity(const Sweep& sweep, Command command);

    const Sweep& sweep() const { return sweep_; }
    const std::vector<std::string>& events() const { return command_.events; }
    std::string tag_of(u64 run) const;

    /// Returns whether the text is a complete tag, of any sweep.
    static bool is_tag(const std::string& text);
    /// `row` must have a tag. Throws an Error with the reason if the row is from another sweep.
    Match match(const Fields& row) const;

private:
    /// Returns the indexes of those values of the axis that the cell may stand for.
    std::vector<u64> candidates(std::size_t axis, const std::string& cell) const;
    std::optional<u64> find_run(const Fields& row) const;
    void check_unversioned(const Fields& row, bool is_in_sweep) const;

    const Sweep& sweep_;
    Command command_;
    /// For each axis, this maps the normal form of a value to its index.
    std::vector<std::multimap<std::string, u64>> places_;
};

/// Returns a varied value as it appears in a row. A number, boolean or list keeps its type, and anything else
/// is text.
nlohmann::ordered_json typed_value(const std::string& key, const std::string& value);
/// Returns a string's content, or the JSON text of any other value.
std::string field_text(const nlohmann::ordered_json& value);

}  // namespace pmusim
