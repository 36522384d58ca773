#include "sim/output/vcd.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <fstream>

#include <fmt/format.h>

#include "host/numbers.hpp"

namespace pmusim {
namespace {

constexpr std::string_view preamble = "$version pmusim $end $timescale 1 ps $end\n";
constexpr std::string_view end_of_definitions = "$enddefinitions $end";

std::string identifier(std::string_view text) {
    std::string name(text);
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    return name;
}

/// Reads one of the dumps that are being merged.
class Part {
public:
    explicit Part(const std::string& path) : file_(path) {}

    Picoseconds time() const { return time_; }

    void copy_definitions(OutputFile& whole) {
        std::string line;
        std::getline(file_, line);  // Skip the preamble.
        while (std::getline(file_, line) && line != end_of_definitions) {
            whole.append(line + "\n");
        }
        std::getline(file_, line);  // Skip the marker of time 0.
    }

    /// Copies the changes at time(), and moves on to the next time.
    void copy_changes(OutputFile& whole) {
        std::string line;
        while (std::getline(file_, line) && !line.starts_with('#')) {
            whole.append(line + "\n");
        }
        time_ = file_ ? parse_number(std::string_view(line).substr(1)).value() : never;
    }

private:
    std::ifstream file_;
    Picoseconds time_ = 0;
};

}  // namespace

VcdWriter::VcdWriter(std::string path, std::string_view title, std::optional<std::size_t> run)
    : file_(std::move(path)),
      scope_(run ? fmt::format("run{}_{}", *run, identifier(title)) : "board"),
      code_prefix_(run ? fmt::format("{}.", *run) : "") {}

std::size_t VcdWriter::declare(std::string_view name, unsigned bits) {
    const Variable& variable =
        variables_.emplace_back(Variable{fmt::format("{}{:x}", code_prefix_, variables_.size()), bits});
    file_.append(bits == 1
                     ? fmt::format("$var wire 1 {} {} $end\n", variable.code, name)
                     : fmt::format("$var reg {} {} {} [{}:0] $end\n", bits, variable.code, name, bits - 1));
    return variables_.size() - 1;
}

void VcdWriter::attach(const BoardView& board) {
    board_ = &board;
    file_.append(fmt::format("{}$scope module {} $end\n", preamble, scope_));
    for (const std::string& name : board.line_names()) {
        declare(name, 1);
    }
    for (unsigned cpu = 0; cpu < board.cpu_count(); ++cpu) {
        const InspectablePmu& pmu = board.pmu(cpu);
        PmuVariables& variables = pmus_.emplace_back();
        file_.append(fmt::format("$scope module pmu{} $end\n", cpu));
        variables.running = declare("running", std::bit_width(pmu.all_counters()));
        for_each_bit(pmu.all_counters(), [&](unsigned counter) {
            const RegisterValue count = pmu.count_register(counter);
            variables.counts[counter] = declare(count.name, count.bits);
        });
        file_.append("$upscope $end\n");
    }
    file_.append(fmt::format("$upscope $end\n{}\n#0\n$dumpvars\n", end_of_definitions));
    for (const Variable& variable : variables_) {
        write(variable);
    }
    file_.append("$end\n");
}

void VcdWriter::move_to(Picoseconds when) {
    if (when != time_) {
        time_ = when;
        file_.append(fmt::format("#{}\n", when));
    }
}

void VcdWriter::write(const Variable& variable) {
    file_.append(variable.bits == 1 ? fmt::format("{}{}\n", variable.value, variable.code)
                                    : fmt::format("b{:b} {}\n", variable.value, variable.code));
}

void VcdWriter::set(Picoseconds when, std::size_t variable, u64 value) {
    if (variables_[variable].value != value) {
        variables_[variable].value = value;
        move_to(when);
        write(variables_[variable]);
    }
}

void VcdWriter::line_changed(Picoseconds when, std::size_t line, bool level) {
    set(when, line, level ? 1 : 0);
}

void VcdWriter::counter_changed(Picoseconds when, const CounterUpdate& update) {
    const InspectablePmu& pmu = board_->pmu(update.cpu);
    set(when, pmus_[update.cpu].counts[update.counter], pmu.count_register(update.counter).value);
    set(when, pmus_[update.cpu].running, pmu.running_counters());
}

void VcdWriter::detach(Picoseconds when) {
    move_to(when);
}

void merge_vcd(const std::vector<std::string>& parts, OutputFile& whole) {
    std::vector<Part> dumps(parts.begin(), parts.end());
    whole.append(preamble);
    for (Part& dump : dumps) {
        dump.copy_definitions(whole);
    }
    whole.append(fmt::format("{}\n", end_of_definitions));
    while (!dumps.empty()) {
        const Picoseconds time = std::ranges::min_element(dumps, {}, &Part::time)->time();
        whole.append(fmt::format("#{}\n", time));
        for (Part& dump : dumps) {
            if (dump.time() == time) {
                dump.copy_changes(whole);
            }
        }
        std::erase_if(dumps, [](const Part& dump) { return dump.time() == never; });
    }
}

}  // namespace pmusim
