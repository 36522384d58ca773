// This file reads /proc/interrupts, whole or after grep.

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>
#include <string>

#include <fmt/format.h>

#include "host/numbers.hpp"
#include "sim/diagnose/text/parts.hpp"
#include "sim/diagnose/text/scanning.hpp"

namespace pmusim::diagnose {
namespace {

/// Returns the first column without its colon, or nothing if the line is no row.
std::optional<std::string_view> label_of(std::string_view line) {
    constexpr std::size_t longest_label = 5;
    const std::size_t colon = line.substr(0, longest_label + 1).find(':');
    if (colon == std::string_view::npos || !contains(" \t", line.substr(colon + 1, 1))) {
        return std::nullopt;
    }
    const std::string_view label = line.substr(0, colon);
    return label == "Err" || consists_of(label, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") ? std::optional(label)
                                                                                        : std::nullopt;
}

/// Returns the CPUs of a heading, or none if the line is no heading.
std::vector<unsigned> heading_of(std::string_view line) {
    std::vector<unsigned> cpus;
    for (std::string_view word : line.starts_with("CPU") ? split_words(line) : Words()) {
        const std::optional<unsigned> cpu = skip(word, "CPU") ? parse_cpu(word) : std::nullopt;
        if (!cpu) {
            return {};
        }
        cpus.push_back(*cpu);
    }
    return cpus;
}

/// Splits the end of a row, such as "GICv2 23 Level arm-pmu", "SiFive PLIC 5 Edge eth0" or "GIC arm-pmu".
void describe(InterruptRow& row, Words::const_iterator word, Words::const_iterator end) {
    if (is_integer(row.label) && word != end) {
        row.controller = *word++;
        if (end - word > 1 && std::isupper(static_cast<u8>(word->front())) != 0 && is_integer(word[1])) {
            row.controller.append(" ").append(*word++);
        }
        if (const auto line =
                word != end ? parse_digits(word->substr(0, word->find('-')), 10) : std::nullopt) {
            row.line = *line;
            ++word;
        }
        word += word != end && is_any_of(*word, {"Level", "Edge"}) ? 1 : 0;
    }
    row.handlers = fmt::format("{}", fmt::join(word, end, " "));
    // Many other devices have "pmu" in their names, such as power management units.
    row.is_pmu =
        row.label == "PMI" || contains_any(row.handlers, {"arm-pmu", "armpmu", "riscv-pmu", "mips_perf_pmu"});
}

InterruptRow parse_row(std::string_view label, const Words& words) {
    InterruptRow row{.label = std::string(label)};
    auto word = words.begin() + 1;
    for (; word != words.end() && parse_digits(*word, 10); ++word) {
        row.counts.push_back(*parse_digits(*word, 10));
    }
    describe(row, word, words.end());
    return row;
}

/// Returns whether the line can be the rest of a wrapped row.
bool continues_row(std::string_view line) {
    constexpr std::size_t longest_description = 50;
    return !line.empty() && !label_of(line) && !line.starts_with("CPU") &&
           !contains_any(line, {"$", "#", "..."}) &&
           (is_integer(line.substr(0, line.find(' '))) || line.size() <= longest_description);
}

/// A reply may quote a table that the text already has. The PMU's counts may stand still between two real
/// copies, but not those of all the other lines.
bool is_repeated(const InterruptTable& table, const InterruptTable& earlier) {
    const auto has_run = [](const InterruptRow& row) {
        return !row.is_pmu && std::ranges::any_of(row.counts, [](u64 count) { return count > 0; });
    };
    return std::ranges::equal(table.rows, earlier.rows, {}, &InterruptRow::counts, &InterruptRow::counts) &&
           std::ranges::any_of(table.rows, has_run);
}

class InterruptReader {
public:
    InterruptReader(std::string_view text, std::vector<InterruptTable>& tables)
        : lines_(text), tables_(tables) {}

    void read() {
        bool follows_heading = false;
        while (lines_.advance()) {
            const std::vector<unsigned> cpus = heading_of(lines_.line());
            if (!cpus.empty()) {
                if (!follows_heading || cpus.front() <= heading_.back()) {
                    end_table();
                    heading_.clear();
                }
                heading_.insert(heading_.end(), cpus.begin(), cpus.end());
            } else if (const auto label = label_of(lines_.line())) {
                read_row(*label);
            } else if (contains(lines_.line(), "/proc/interrupts")) {
                end_table();
            }
            follows_heading = !cpus.empty();
        }
        end_table();
    }

private:
    void read_row(std::string_view label) {
        constexpr unsigned most_continuations = 16;
        Words words = split_words(lines_.line());
        InterruptRow row = parse_row(label, words);
        const auto is_unfinished = [&] {
            return row.handlers.empty() && !row.counts.empty() && !is_any_of(label, {"Err", "ERR", "MIS"});
        };
        for (unsigned more = 0; more < most_continuations && is_unfinished() && continues_row(lines_.next());
             ++more) {
            lines_.advance();
            const Words rest = split_words(lines_.line());
            words.insert(words.end(), rest.begin(), rest.end());
            row = parse_row(label, words);
        }
        const bool fits_heading = !heading_.empty() && row.counts.size() == heading_.size();
        const bool is_surely_row =
            row.is_pmu || (row.line && starts_with_any(row.controller, {"GIC", "MIPS"}));
        if (row.counts.empty() || row.counts.size() > most_cpus || !(fits_heading || is_surely_row)) {
            return;
        }
        if (labels_.contains(label) || row.counts.size() != table_.cpus.size()) {
            end_table();
        }
        if (table_.rows.empty()) {
            table_.cpus.resize(row.counts.size());
            std::iota(table_.cpus.begin(), table_.cpus.end(), 0);
            table_.cpus = fits_heading ? heading_ : table_.cpus;
        }
        labels_.insert(label);
        table_.rows.push_back(std::move(row));
    }

    void end_table() {
        // A thread may quote both copies again, so this looks back over two.
        const auto recent = tables_.end() - std::min<std::ptrdiff_t>(std::ssize(tables_), 2);
        if (!table_.rows.empty() && std::none_of(recent, tables_.end(), [&](const InterruptTable& earlier) {
                return is_repeated(table_, earlier);
            })) {
            tables_.push_back(std::move(table_));
        }
        table_ = {};
        labels_.clear();
    }

    Lines lines_;
    std::vector<InterruptTable>& tables_;
    std::vector<unsigned> heading_;
    InterruptTable table_;
    std::set<std::string_view> labels_;
};

}  // namespace

bool read_interrupt_tables(std::string_view text, Observations& into) {
    std::vector<InterruptTable> tables;
    InterruptReader(text, tables).read();
    into.interrupts.insert(into.interrupts.end(), tables.begin(), tables.end());
    return !tables.empty();
}

}  // namespace pmusim::diagnose
