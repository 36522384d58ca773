#include "sim/sweep/sweep_rows.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "host/exit_status.hpp"
#include "sim/output/json_line.hpp"
#include "sim/output/json_report.hpp"

namespace pmusim {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view ok_status = "ok";
constexpr std::string_view limit_status = "time-limit";

class JsonLines final : public SweepRows {
public:
    explicit JsonLines(const SweepIdentity& identity) : SweepRows(identity) {}

    std::string header() const override { return ""; }
    bool has_quoted_line_breaks() const override { return false; }
    bool is_whole_row(const std::string& text) const override { return Json::accept(text); }

    std::optional<Stored> read(const std::string& record) override {
        std::string text = boost::trim_copy(record);
        if (text.empty()) {
            return std::nullopt;
        }
        const Json row = parse_without_profiles(text);
        SweepIdentity::Fields fields;
        if (row.is_object()) {
            for (const auto& [key, value] : row.items()) {
                fields[key] = field_text(value);
            }
        }
        if (!SweepIdentity::is_tag(fields["sweep"])) {
            throw Error("that line is not a row; keep notes in another file");
        }
        Stored stored{identity().match(fields), fields["status"] == failed_run_status};
        if (stored.match.version.empty() && row.contains("events")) {
            check_events(row.at("events"));
        }
        stored.format_row = [text = std::move(text)](u64 number) { return renumbered(text, number); };
        return stored;
    }

private:
    static constexpr std::string_view opening = R"({"run":)";

    static Json parse_without_profiles(const std::string& text) {
        // The limit is far above a row's own depth, and keeps a damaged line from exhausting the stack.
        constexpr int most_depth = 32;
        const auto is_wanted = [](int depth, Json::parse_event_t event, const Json& parsed) {
            if (depth > most_depth) {
                throw Error("that line is not a row");
            }
            return event != Json::parse_event_t::key || parsed != "profile";
        };
        return Json::parse(text, is_wanted, false);
    }

    static std::string renumbered(const std::string& text, u64 number) {
        if (text.starts_with(opening)) {
            return fmt::format("{}{}{}\n", opening, number, std::string_view(text).substr(text.find(',')));
        }
        Json row = Json::parse(text);
        row["run"] = number;
        return json_line(row) + "\n";
    }

    void check_events(const Json& events) const {
        std::vector<std::string> names;
        for (const Json& event : events) {
            names.push_back(event.contains("name") ? field_text(event.at("name")) : "");
        }
        if (names != identity().events()) {
            throw Error("the row has other events than this command");
        }
    }

    std::string format_row(const Json& fields, const RunResult* result) const override {
        std::string line = json_line(fields) + "\n";
        if (result == nullptr) {
            return line;
        }
        std::string whole;
        fill_in_profiles(line, *result, [&](std::string_view piece) { whole += piece; });
        return whole;
    }

    std::string format_row_start(const Json& fields) const override {
        std::string start = json_line(fields);
        start.back() = ',';
        return start;
    }
};

}  // namespace

std::string SweepRows::row(u64 run, const RunPlan& plan, const RunResult& result) const {
    const Json report = json_report(plan, result, 0);
    const int status = result.exit_status;
    if (status == 0 || result.ending == RunResult::Ending::time_limit) {
        return assemble(run, status == 0 ? ok_status : limit_status, "", report, &result);
    }
    // If pmusim has failed, the report's own error takes the place of this one.
    return assemble(run, failed_run_status, fmt::format("the program ended with status {}", status), report,
                    &result);
}

std::string SweepRows::failed_row(u64 run, const std::string& error) const {
    return assemble(run, failed_run_status, error, {{"exit_status", failure_status}}, nullptr);
}

bool SweepRows::has_failed(u64 run, std::string_view row) const {
    return row.starts_with(format_row_start({{"run", run}, {"status", failed_run_status}}));
}

Json SweepRows::leading_fields(u64 run, std::string_view status) const {
    Json fields = {{"run", run}, {"status", status}};
    const std::vector<std::string> values = identity_.sweep().values_of(run);
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::string& key = identity_.sweep().axes()[index].key;
        fields[key] = typed_value(key, values[index]);
    }
    return fields;
}

std::string SweepRows::assemble(u64 run, std::string_view status, const std::string& error,
                                const Json& report, const RunResult* result) const {
    Json fields = leading_fields(run, status);
    if (!error.empty()) {
        fields["error"] = error;
    }
    fields.update(report);
    fields["sweep"] = identity_.tag_of(run);
    return format_row(fields, result);
}

bool SweepRows::is_torn_row(u64 run, std::string_view text) const {
    const auto agrees = [&](const Json& fields) {
        const std::string start = format_row_start(fields);
        return start.starts_with(text) || text.starts_with(start);
    };
    return agrees({{"run", run}}) &&
           std::ranges::any_of(std::array{ok_status, limit_status, failed_run_status},
                               [&](std::string_view status) { return agrees(leading_fields(run, status)); });
}

std::unique_ptr<SweepRows> sweep_rows_for(const std::string& path, const SweepIdentity& identity) {
    if (boost::iends_with(path, ".csv")) {
        return make_csv_rows(identity);
    }
    if (boost::iends_with(path, ".jsonl") || boost::iends_with(path, ".ndjson")) {
        return std::make_unique<JsonLines>(identity);
    }
    throw Error("cannot tell the format from the name '{}'; end it in .csv, or in .jsonl for JSON Lines",
                path);
}

}  // namespace pmusim
