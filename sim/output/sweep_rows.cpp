#include "sim/output/sweep_rows.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "sim/output/json_line.hpp"
#include "sim/output/text_table.hpp"

namespace pmusim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view mark_prefix = "sweep-";
constexpr std::string_view failed_status = "failed";
constexpr int time_limit_status = 124;
constexpr int refusal_status = 125;

/// A number, truth value or list as such, and anything else as text. A kernel "3.4" is no number.
Json typed(const std::string& key, const std::string& value) {
    const Json parsed = Json::parse(value, nullptr, false);
    return parsed.is_discarded() || key == "board" || key == "kernel" ? Json(value) : parsed;
}

class JsonLines final : public SweepRows {
public:
    JsonLines(const Sweep& sweep, const std::vector<u64>& fingerprints)
        : SweepRows(sweep, fingerprints, {R"({"run":)", R"(,"status":")", "\"}\n"}) {}

    std::string header() const override { return ""; }

private:
    std::string spell(const Json& fields) const override { return json_line(fields) + "\n"; }
};

/// A spreadsheet takes a cell that begins in one of these ways for a formula, unless an apostrophe leads.
bool looks_like_formula(std::string_view text) {
    const std::size_t first = text.find_first_not_of(' ');
    return first != std::string_view::npos &&
           std::string_view("=+-@\t").find(text[first]) != std::string_view::npos;
}

std::string csv_text(std::string_view text) {
    std::string cell = (looks_like_formula(text) ? "'" : "") + printable(text);
    boost::replace_all(cell, "\n", " ");
    if (cell.find_first_of(",;\t\"") == std::string::npos) {
        return cell;
    }
    return '"' + boost::replace_all_copy(cell, "\"", "\"\"") + '"';
}

class Csv final : public SweepRows {
public:
    Csv(const Sweep& sweep, const std::vector<u64>& fingerprints, const std::vector<std::string>& events)
        : SweepRows(sweep, fingerprints, {"", ",", "\n"}) {
        add_field("run");
        add_field("status");
        for (const Sweep::Axis& axis : sweep.axes()) {
            add_field(axis.key);
        }
        for (const char* field : {"board", "kernel", "seed", "exit_status", "simulated_seconds",
                                  "user_instructions", "pmu_interrupts", "missed_deadlines"}) {
            add_field(field);
        }
        for (const auto& [name, kind] : {std::pair{"samples", "sample"},
                                         {"throttles", "throttle"},
                                         {"unthrottles", "unthrottle"},
                                         {"lost", "lost"}}) {
            columns_.push_back({name, Json::json_pointer("/records") / kind});
        }
        add_events(events);
        for (const char* field : {"findings", "error", "sweep"}) {
            add_field(field);
        }
    }

    std::string header() const override {
        std::vector<std::string> cells;
        cells.reserve(columns_.size());
        for (const Column& column : columns_) {
            cells.push_back(csv_text(column.name));
        }
        return fmt::format("{}\n", fmt::join(cells, ","));
    }

private:
    struct Column {
        std::string name;
        Json::json_pointer place;
    };

    void add_field(const std::string& name) {
        if (std::ranges::count(columns_, name, &Column::name) == 0) {
            columns_.push_back({name, Json::json_pointer() / name});
        }
    }

    void add_events(const std::vector<std::string>& events) {
        for (auto event = events.begin(); event != events.end(); ++event) {
            const auto earlier = std::count(events.begin(), event, *event);
            const std::string name = earlier == 0 ? *event : fmt::format("{}#{}", *event, earlier + 1);
            const auto place =
                Json::json_pointer("/events") / static_cast<std::size_t>(event - events.begin());
            for (const char* field : {"status", "count", "true_count", "time_enabled_ns", "time_running_ns",
                                      "samples", "expected_samples"}) {
                columns_.push_back({fmt::format("{}.{}", name, field), place / field});
            }
        }
    }

    static std::string cell(const Column& column, const Json& value) {
        if (column.name == "findings") {
            std::vector<std::string> ids;
            for (const Json& finding : value) {
                ids.push_back(finding.at("id"));
            }
            return csv_text(fmt::to_string(fmt::join(ids, " ")));
        }
        if (value.is_number()) {
            return json_line(value);
        }
        return csv_text(value.is_string() ? value.get<std::string>() : json_line(value));
    }

    std::string spell(const Json& fields) const override {
        std::vector<std::string> cells;
        cells.reserve(columns_.size());
        for (const Column& column : columns_) {
            cells.push_back(fields.contains(column.place) ? cell(column, fields.at(column.place)) : "");
        }
        return fmt::format("{}\n", fmt::join(cells, ","));
    }

    std::vector<Column> columns_;
};

}  // namespace

SweepRows::SweepRows(const Sweep& sweep, const std::vector<u64>& fingerprints, Frame frame)
    : sweep_(sweep), frame_(frame) {
    for (const u64 fingerprint : fingerprints) {
        marks_.push_back(fmt::format("{}{:016x}", mark_prefix, fingerprint));
    }
}

std::string SweepRows::row(u64 run, const Json& report) const {
    const int exit_status = report.at("exit_status");
    if (exit_status == 0 || exit_status == time_limit_status) {
        return assemble(run, exit_status == 0 ? "ok" : "time-limit", "", report);
    }
    return assemble(run, failed_status, fmt::format("the program ended with status {}", exit_status), report);
}

std::string SweepRows::failed_row(u64 run, const std::string& error) const {
    return assemble(run, failed_status, error, {{"exit_status", refusal_status}});
}

std::string SweepRows::assemble(u64 run, std::string_view status, const std::string& error,
                                const Json& report) const {
    Json fields = {{"run", run}, {"status", status}};
    const std::vector<std::string> values = sweep_.values_of(run);
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::string& key = sweep_.axes()[index].key;
        fields[key] = typed(key, values[index]);
    }
    if (!error.empty()) {
        fields["error"] = error;
    }
    fields.update(report);
    fields["sweep"] = marks_.front();
    return spell(fields);
}

std::optional<SweepRows::Known> SweepRows::recognise(std::string_view line) const {
    const auto mark = std::ranges::find_if(
        marks_, [&](const std::string& each) { return line.ends_with(each + std::string(frame_.closing)); });
    if (!line.starts_with(frame_.opening) || mark == marks_.end()) {
        return std::nullopt;
    }
    Known known{.is_earlier = mark != marks_.begin()};
    const char* end = line.data() + line.size();
    const std::string_view rest(std::from_chars(&line[frame_.opening.size()], end, known.run).ptr, end);
    // A mark in the middle means that two rows were joined.
    const bool is_one_row = std::ranges::all_of(
        marks_, [&](const std::string& each) { return line.find(each) >= line.rfind(*mark); });
    if (known.run == 0 || known.run > sweep_.runs() || !rest.starts_with(frame_.before_status) ||
        !is_one_row) {
        return std::nullopt;
    }
    known.failed = rest.substr(frame_.before_status.size()).starts_with(failed_status);
    return known;
}

bool SweepRows::is_torn(std::string_view text) const {
    const bool begins_as_row = text.starts_with(frame_.opening) || frame_.opening.starts_with(text);
    const std::size_t mark = text.rfind(mark_prefix);
    const bool reaches_mark =
        mark != std::string_view::npos && text.size() - mark < marks_.front().size() + frame_.closing.size();
    const bool is_anothers = reaches_mark && std::ranges::none_of(marks_, [&](const std::string& each) {
                                 return each.starts_with(text.substr(mark, each.size()));
                             });
    return begins_as_row && !text.ends_with('\n') && !is_anothers;
}

std::unique_ptr<SweepRows> sweep_rows_for(const std::string& path, const Sweep& sweep,
                                          const std::vector<u64>& fingerprints,
                                          const std::vector<std::string>& events) {
    if (boost::iends_with(path, ".csv")) {
        return std::make_unique<Csv>(sweep, fingerprints, events);
    }
    if (boost::iends_with(path, ".jsonl") || boost::iends_with(path, ".ndjson")) {
        return std::make_unique<JsonLines>(sweep, fingerprints);
    }
    throw Error("cannot tell the format from the name '{}'; end it in .csv, or in .jsonl for JSON Lines",
                path);
}

}  // namespace pmusim
