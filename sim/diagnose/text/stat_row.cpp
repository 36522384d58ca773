#include "sim/diagnose/text/stat_row.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "host/csv.hpp"
#include "sim/diagnose/text/scanning.hpp"

namespace pmusim::diagnose {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longest_row = 1000;
constexpr std::string_view modifier_letters = "ukhIGHpPSDWebR";

/// Hands out the fields of a row in turn, and empty ones after the last.
class Fields {
public:
    explicit Fields(Words fields) : fields_(std::move(fields)) {}

    std::string_view peek(std::size_t ahead = 0) const {
        return next_ + ahead < fields_.size() ? fields_[next_ + ahead] : std::string_view();
    }
    std::string_view take() {
        const std::string_view field = peek();
        ++next_;
        return field;
    }

private:
    Words fields_;
    std::size_t next_ = 0;
};

bool is_unit(std::string_view word) {
    return is_any_of(word, {"msec", "ms", "us", "ns", "Joules", "Watts", "MiB", "MB", "Bytes"});
}

/// These words follow the number of a metric, which a wrapped line may start with.
bool is_metric_unit(std::string_view word) {
    return word.ends_with("/sec") || is_any_of(word, {"GHz", "CPUs", "cpus", "IPC", "insn", "insns",
                                                      "stalled", "of", "frontend", "backend", "seconds"});
}

bool is_event_name(std::string_view name) {
    return !name.empty() && std::isalpha(static_cast<u8>(name[0])) != 0 && !is_metric_unit(name) &&
           std::ranges::all_of(name, [](char letter) {
               return std::isalnum(static_cast<u8>(letter)) != 0 || contains("_-.:/=,@ ", {&letter, 1});
           });
}

bool is_well_known(const Count& count) {
    const std::string_view event = count.event;
    const bool is_raw = event.size() > 1 && event[0] == 'r' &&
                        consists_of(event.substr(1), "0123456789abcdef") &&
                        event.find_first_of("0123456789") != npos;
    // A path has slashes too, as in the output of du or wc.
    const bool names_pmu = !count.pmu.empty() && !event.empty() && !contains(event, "/") &&
                           count.modifiers.find_first_not_of(modifier_letters) == npos;
    return count.status != Count::Status::counted || names_pmu || is_raw ||
           is_any_of(event,
                     {"cycles", "instructions", "branches", "cs", "faults", "migrations", "cpu_cycles"}) ||
           starts_with_any(event, {"cpu-",
                                   "CPU-",
                                   "task-clock",
                                   "branch-",
                                   "cache-",
                                   "L1-",
                                   "LLC-",
                                   "dTLB-",
                                   "iTLB-",
                                   "stalled-cycles-",
                                   "context-switches",
                                   "page-faults",
                                   "bus-cycles",
                                   "ref-cycles",
                                   "raw-",
                                   "inst_",
                                   "br_",
                                   "l1d_",
                                   "l1i_",
                                   "l2d_"});
}

/// Sets the name and its parts, from forms such as "cycles:u", "pmu/r90/u" and "pmu/instructions:u/".
void set_name(Count& count, std::string_view name) {
    count.name = name;
    if (const std::size_t first = name.find('/'), last = name.rfind('/'); first != last) {
        count.pmu = name.substr(0, first);
        count.modifiers = name.substr(last + 1);
        name = name.substr(first + 1, last - first - 1);
    }
    // A tracepoint's name has a colon too.
    if (const std::size_t colon = name.rfind(':');
        colon != npos && consists_of(name.substr(colon + 1), modifier_letters)) {
        count.modifiers += name.substr(colon + 1);
        name = name.substr(0, colon);
    }
    std::erase(count.modifiers, ':');
    if (skip(name, "raw 0x")) {
        count.event = "r";
    } else if (name.ends_with("-clock-msecs") || name.ends_with("-clock-ticks")) {
        name = name.substr(0, name.rfind('-'));
    }
    count.event += name;
}

/// `is_whole` says that perf printed no decimals. Some versions give the clocks so, in nanoseconds and with
/// no unit.
bool set_value(Count& count, std::string_view text, std::string_view unit, bool is_whole) {
    if (text == "<not counted>" || text == "<not supported>") {
        count.status = text == "<not counted>" ? Count::Status::not_counted : Count::Status::not_supported;
        return true;
    }
    const std::optional<double> value = parse_count(text);
    const bool is_clock = is_any_of(count.event, {"cpu-clock", "task-clock"});
    const bool is_in_nanoseconds = is_clock && (unit == "ns" || (unit.empty() && is_whole));
    count.value = value.value_or(0) / (is_in_nanoseconds ? 1e6 : 1);
    return value.has_value();
}

bool has_no_decimals(std::string_view number) {
    const std::size_t mark = number.find_last_of(",.");
    return mark == npos || number.size() - mark == 4;
}

void set_share(Count& count, std::optional<double> percent) {
    if (percent && *percent <= 100 && count.status != Count::Status::not_supported) {
        count.running_share = *percent / 100;
    }
}

bool starts_like_value(std::string_view field) {
    return field.starts_with("<not") || (!field.empty() && is_digit(field[0]));
}

/// Takes the columns that -I, -A, --per-core, --per-thread and their like put in front.
void take_leading_columns(Fields& fields, Count& count) {
    constexpr std::size_t decimals_of_time = 9;
    const std::string_view time = fields.peek();
    if (time.size() > decimals_of_time + 1 && time.find('.') == time.size() - decimals_of_time - 1 &&
        is_integer(time.substr(time.size() - decimals_of_time))) {
        count.interval_end = parse_decimal(fields.take());
    } else if (time == "summary") {
        fields.take();
    }
    const std::string_view place = fields.peek();
    if (place.size() < 2 || starts_like_value(place) || !is_digit(place.back())) {
        return;
    }
    if (place.starts_with("CPU") && is_integer(place.substr(3))) {
        count.place = fields.take();
        count.cpu = parse_cpu(place.substr(3));
    } else if (contains("SN", place.substr(0, 1)) && is_digit(place[1]) && is_integer(fields.peek(1))) {
        count.place = fields.take();
        fields.take();  // This is the number of CPUs that the row adds up.
    } else if (const std::size_t dash = place.rfind('-');
               dash != npos && is_integer(place.substr(dash + 1))) {
        count.place = fields.take();
    }
}

/// Takes a value whose words are "<not counted>" or groups of digits.
std::string take_spaced_value(Fields& words) {
    std::string value(words.take());
    const auto continues = [&](std::string_view word) {
        return value == "<not" || (consists_of(value, "0123456789 ") && word.size() >= 3 &&
                                   is_integer(word.substr(0, 3)) && !is_integer(word.substr(3, 1)));
    };
    while (continues(words.peek())) {
        value.append(" ").append(words.take());
    }
    return value;
}

/// Takes a number of -x, which a decimal comma splits in two if the separator is a comma too.
std::string take_split_number(Fields& fields, char separator) {
    std::string number(fields.take());
    if (separator == ',' && is_integer(number) && is_integer(fields.peek())) {
        number.append(".").append(fields.take());
    }
    return number;
}

std::optional<Count> parse_fields(Fields fields, char separator) {
    Count count;
    take_leading_columns(fields, count);
    const std::string value = take_split_number(fields, separator);
    const std::string_view unit = fields.peek().empty() || is_unit(fields.peek()) ? fields.take() : "";
    std::string name(fields.take());
    while (std::ranges::count(name, '/') == 1 && !fields.peek().empty()) {
        name.append(",").append(fields.take());
    }
    set_name(count, name);
    if (!is_event_name(name) || (contains(name, " ") && !name.starts_with("raw ")) ||
        !set_value(count, value, unit, has_no_decimals(value))) {
        return std::nullopt;
    }
    // A cgroup and the spread of -r may come before the running time, and the running share follows it.
    for (unsigned field = 0; field < 3 && (!is_integer(fields.peek()) || fields.peek(1).ends_with('%'));
         ++field) {
        fields.take();
    }
    fields.take();
    const std::string percent = take_split_number(fields, separator);
    set_share(count, parse_decimal(percent));
    const bool has_two_decimals = percent.size() > 3 && percent.find_first_of(",.") == percent.size() - 3;
    return is_well_known(count) || (count.running_share && has_two_decimals) ? std::optional(count)
                                                                             : std::nullopt;
}

std::string_view json_value(std::string_view object, std::string_view key) {
    const std::size_t at = object.find('"' + std::string(key) + '"');
    if (at == npos) {
        return {};
    }
    object.remove_prefix(std::min(object.find_first_not_of(": \t\n", at + key.size() + 2), object.size()));
    if (skip(object, "\"")) {
        return object.substr(0, object.find('"'));
    }
    object = object.substr(0, object.find_first_not_of("0123456789,."));
    return object.substr(0, object.find_last_not_of(',') + 1);
}

}  // namespace

std::optional<Count> parse_table_row(std::string_view line, const TableContext& context) {
    if (line.size() > longest_row) {
        return std::nullopt;
    }
    Fields words(split_words(line));
    Count count;
    for (std::size_t column = 0; column < context.leading_columns; ++column) {
        const std::string_view word = words.take();
        count.cpu = context.has_cpu_column ? parse_cpu(word) : std::nullopt;
        count.place.append(column > 0 ? " " : "").append(count.cpu && column == 0 ? "CPU" : "").append(word);
    }
    take_leading_columns(words, count);
    if (!starts_like_value(words.peek())) {
        return std::nullopt;
    }
    std::string value = take_spaced_value(words);
    std::string_view unit = is_unit(words.peek()) ? words.take() : "";
    if (value.ends_with("(ms)")) {
        value.resize(value.rfind('('));
        unit = "ms";
    }
    std::string name(words.take());
    if (name == "raw" && words.peek().starts_with("0x")) {
        name.append(" ").append(words.take());
    }
    if (words.peek() == "(msec)" || name.ends_with("-msecs")) {
        unit = "ms";
    }
    set_name(count, name);
    if (!is_event_name(name) || !set_value(count, value, unit, has_no_decimals(value))) {
        return std::nullopt;
    }
    // Only a cgroup's name may come between the event and the notes on it.
    const auto is_note = [](std::string_view word) { return contains("#([", word.substr(0, 1)); };
    if (context.has_heading ? !is_note(words.peek()) && !is_note(words.peek(1))
                            : !is_note(words.peek()) || !(is_well_known(count) || words.peek() == "#")) {
        return std::nullopt;
    }
    if (count.status != Count::Status::not_supported) {
        count.running_share = find_running_share(line);
    }
    return count;
}

std::optional<Count> parse_separated_row(std::string_view line) {
    for (const char separator : std::string_view(",;\t|")) {
        if (line.size() <= longest_row && contains(line, {&separator, 1})) {
            const std::vector<std::string> cells = csv_cells(line, separator);
            if (auto count = parse_fields(Fields({cells.begin(), cells.end()}), separator)) {
                return count;
            }
        }
    }
    return std::nullopt;
}

std::optional<Count> parse_json_row(std::string_view object) {
    Count count;
    std::string value(json_value(object, "counter-value"));
    std::ranges::replace(value, '\n', ' ');
    set_name(count, json_value(object, "event"));
    if (!is_event_name(count.name) || !set_value(count, value, json_value(object, "unit"), true)) {
        return std::nullopt;
    }
    set_share(count, parse_decimal(json_value(object, "pcnt-running")));
    count.interval_end = parse_decimal(json_value(object, "interval"));
    count.cpu = parse_cpu(json_value(object, "cpu"));
    count.place = count.cpu ? "CPU" : "";
    for (const std::string_view key :
         {"cpu", "core", "cache", "cluster", "die", "socket", "node", "thread"}) {
        count.place += json_value(object, key);
    }
    return count;
}

std::optional<double> find_running_share(std::string_view text) {
    for (std::size_t at = text.find_first_of("(["); at != npos; at = text.find_first_of("([", at + 1)) {
        std::string_view inside = text.substr(at + 1);
        skip(inside, "scaled from");
        skip(inside, " ");
        const std::string_view number = inside.substr(0, inside.find_first_not_of("0123456789,."));
        const std::optional<double> percent = parse_decimal(number);
        if (percent && *percent <= 100 && starts_with_any(inside.substr(number.size()), {"%)", "%]"})) {
            return *percent / 100;
        }
    }
    return std::nullopt;
}

}  // namespace pmusim::diagnose
