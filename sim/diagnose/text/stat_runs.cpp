// This file groups the rows of `perf stat` into runs, and gives each run its heading and its times.

#include <algorithm>
#include <string>
#include <utility>

#include "sim/diagnose/text/parts.hpp"
#include "sim/diagnose/text/perf_command.hpp"
#include "sim/diagnose/text/scanning.hpp"
#include "sim/diagnose/text/stat_row.hpp"

namespace pmusim::diagnose {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longest_part = 1000;
/// A row takes up to this many further lines when it is wrapped, and more lines than that end a run.
constexpr unsigned most_lines_between_rows = 3;

/// Returns what the heading names. `text` starts after its "for ".
std::string target_of(std::string_view text) {
    text = text.substr(0, longest_part);
    const std::size_t end = std::min({text.find("':"), text.find("' ("), text.find("'\n(")});
    std::string target(text.substr(0, end == npos ? text.find('\n') : end));
    std::ranges::replace(target, '\n', ' ');
    if (const std::size_t quote = target.find('\''); quote != npos) {
        target.erase(quote, 1);
    }
    return target;
}

class StatReader {
public:
    StatReader(std::string_view text, std::vector<StatRun>& runs) : lines_(text), runs_(runs) {}

    void read() {
        while (lines_.advance()) {
            if (!read_heading() && !read_time() && !read_row() && !read_command()) {
                read_other_line();
            }
        }
        end_run();
    }

private:
    void end_run() {
        if (!run_.counts.empty()) {
            // An old perf and simpleperf show -a nowhere but in the command.
            run_.is_system_wide |= std::exchange(command_counts_cpus_, false);
            runs_.push_back(std::move(run_));
        }
        run_ = {};
        context_ = {};
        gap_ = 0;
    }

    bool read_command() {
        const std::optional<std::string> command = find_perf_command(lines_);
        if (command) {
            end_run();
            command_counts_cpus_ = counts_whole_cpus(*command);
        }
        return command.has_value();
    }

    bool read_heading() {
        const std::string_view line = lines_.line();
        if (const std::size_t at = line.find("Performance counter stat"); at != npos) {
            end_run();
            context_.has_heading = true;
            std::string_view rest = lines_.from_here().substr(at);
            if (skip(rest, "Performance counter stats for") && (skip(rest, " ") || skip(rest, "\n"))) {
                run_.target = target_of(rest);
                run_.is_system_wide = starts_with_any(run_.target, {"system wide", "CPU(s) "});
            }
            return true;
        }
        if (!line.starts_with('#') || !contains_any(line, {" count event_name", " counts "})) {
            return false;
        }
        const Words titles = split_words(line.substr(1, longest_part));
        const auto count = std::ranges::find(titles, "count");
        if (run_.elapsed_seconds) {
            end_run();
        }
        context_ = {.has_heading = true};
        if (count != titles.end() && count != titles.begin()) {
            context_.leading_columns = count - titles.begin();
            context_.has_cpu_column = count[-1] == "cpu";
        }
        gap_ = 0;
        return true;
    }

    bool read_time() {
        std::string_view line = lines_.line();
        const std::size_t unit = line.find(" seconds");
        if (unit == npos) {
            return false;
        }
        const std::string_view kind = line.substr(unit);
        line = line.substr(0, std::min(unit, line.find(" +- ")));
        const bool is_total = skip(line, "Total test time: ");
        const std::optional<double> seconds = parse_decimal(line);
        if (!seconds) {
            return false;
        }
        if (is_total || kind.starts_with(" seconds time")) {
            run_.elapsed_seconds = run_.elapsed_seconds.value_or(*seconds);
        } else if (kind == " seconds user") {
            run_.user_seconds = seconds;
        } else if (kind == " seconds sys") {
            run_.system_seconds = seconds;
        } else {
            return false;
        }
        context_ = {};
        notes_.reset();
        return true;
    }

    void add(Count count) {
        if (run_.elapsed_seconds) {
            end_run();
        }
        // The place of --per-thread is a name and a thread's id.
        const bool is_socket =
            count.place.size() > 1 && contains("SN", count.place.substr(0, 1)) && is_digit(count.place[1]);
        run_.is_system_wide |= (count.cpu || is_socket) && context_.leading_columns == 0;
        run_.counts.push_back(std::move(count));
        notes_.reset();
        gap_ = 0;
    }

    /// An object may be spread over several lines, or share its line with others.
    bool read_json_rows() {
        const std::string_view line = lines_.line();
        bool has_row = false;
        for (std::size_t at = line.find('{'); at != npos; at = line.find('{', at + 1)) {
            const std::string_view rest = lines_.from_here().substr(at + 1, longest_part);
            const std::string_view object = rest.substr(0, rest.find_first_of("{}"));
            if (auto count = contains(object, "counter-value") ? parse_json_row(object) : std::nullopt) {
                add(std::move(*count));
                has_row = true;
            }
        }
        return has_row;
    }

    bool read_row() {
        const std::string_view line = lines_.line();
        if (read_json_rows()) {
            return true;
        }
        // A wrapped metric, such as "1.5 instructions insn_per_cycle", can look like a row.
        const bool is_metric = notes_ && notes_->ends_with('#') &&
                               parse_decimal(line.substr(0, line.find(' '))) && !contains(line, "#") &&
                               contains(line, "_per_");
        if (is_metric || (!contains(line, "<not") && std::ranges::none_of(line, is_digit))) {
            return false;
        }
        if (std::optional<Count> count = parse_separated_row(line)) {
            add(std::move(*count));
            return true;
        }
        std::optional<Count> count = parse_table_row(line, context_);
        if (count) {
            add(std::move(*count));
            notes_ = line;
        }
        return count.has_value();
    }

    void read_other_line() {
        const std::string_view line = lines_.line();
        // A metric of a newer perf has a row of its own, whose share is not that of the event above.
        if (!line.starts_with('#') && contains(line, "#")) {
            notes_.reset();
        }
        if (notes_ && !run_.counts.empty() && notes_->size() + line.size() < longest_part) {
            Count& count = run_.counts.back();
            if (!count.running_share && count.status != Count::Status::not_supported) {
                count.running_share = find_running_share(notes_->append(" ").append(line));
            }
        }
        const bool is_part_of_run = contains_any(line, {"#", "\""}) || run_.counts.empty();
        if (!is_part_of_run && ++gap_ > most_lines_between_rows) {
            end_run();
        }
    }

    Lines lines_;
    std::vector<StatRun>& runs_;
    StatRun run_;
    TableContext context_;
    bool command_counts_cpus_ = false;
    /// This is the last row of a table, with the lines that have followed it.
    std::optional<std::string> notes_;
    unsigned gap_ = 0;
};

}  // namespace

bool read_stat_runs(std::string_view text, Observations& into) {
    const std::size_t before = into.stats.size();
    StatReader(text, into.stats).read();
    return into.stats.size() > before;
}

}  // namespace pmusim::diagnose
