// This file reads what describes the system, from files of /proc and /sys as cat, grep, ls or sysctl print
// them, from uname, and from the boot log.

#include <algorithm>
#include <array>
#include <bitset>
#include <map>
#include <string>

#include "host/numbers.hpp"
#include "sim/diagnose/perf_header.hpp"
#include "sim/diagnose/text/parts.hpp"
#include "sim/diagnose/text/scanning.hpp"

namespace pmusim::diagnose {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::size_t longest_line = 400;
constexpr std::size_t most_event_sources = 1000;
constexpr std::size_t most_pmus = 16;
constexpr std::string_view event_sources = "/sys/bus/event_source/devices";

/// Every boot prints these, in this order. A log that lacks one has been cut or filtered.
constexpr std::array<std::string_view, 5> boot_landmarks = {
    "Linux version ", "Kernel command line:", "Calibrating delay", "NET: Registered", "io scheduler "};
constexpr unsigned fewest_boot_lines = 60;

std::optional<i64> parse_signed(std::string_view text) {
    const bool is_negative = skip(text, "-");
    const std::optional<u64> size = parse_digits(text, 10);
    if (!size || *size >= bit(63)) {
        return std::nullopt;
    }
    return is_negative ? -static_cast<i64>(*size) : static_cast<i64>(*size);
}

/// Parses a list such as "0-3,6", and stops at anything that is not in ascending order.
CpuSet parse_cpu_list(std::string_view list) {
    CpuSet cpus;
    while (!list.empty()) {
        const std::string_view range = list.substr(0, list.find(','));
        list.remove_prefix(std::min(range.size() + 1, list.size()));
        const std::optional<unsigned> first = parse_cpu(range.substr(0, range.find('-')));
        const std::optional<unsigned> last = parse_cpu(range.substr(range.find('-') + 1));
        if (!first || !last || (!cpus.empty() && *first <= *cpus.rbegin())) {
            break;
        }
        for (unsigned cpu = *first; cpu <= *last; ++cpu) {
            cpus.insert(cpus.end(), cpu);
        }
    }
    return cpus;
}

class FactReader {
public:
    FactReader(std::string_view text, Observations& into) : lines_(text), into_(into) {}

    bool read() {
        for (std::string_view previous; lines_.advance(); previous = lines_.line()) {
            const std::string_view line = lines_.line();
            follow_boot(line);
            // perf's advice on permissions has a line that looks like the output of sysctl.
            if (line.size() <= longest_line && !previous.ends_with("e.g.:")) {
                read_line(line);
            }
        }
        list_pmus();
        return has_found_;
    }

private:
    template <typename Fact, typename Value>
    void set(Fact& fact, const Value& value) {
        fact = value;
        has_found_ = true;
    }

    void read_line(std::string_view line) {
        const std::size_t separator = line.find_first_of(":=");
        if (separator != npos) {
            std::string_view key = line.substr(0, separator);
            std::string_view value = line.substr(separator + 1);
            key = key.substr(0, key.find_last_not_of(" \t") + 1);
            value.remove_prefix(std::min(value.find_first_not_of(" \t"), value.size()));
            read_file(key, value);
            read_cpu_field(key, value);
        }
        if (const std::size_t cat = line.rfind("cat /"); cat != npos) {
            read_file(line.substr(cat + 4), lines_.next().substr(0, longest_line));
        } else if (contains(line, "ls ") && (line.ends_with(event_sources) ||
                                             line.substr(0, line.size() - 1).ends_with(event_sources))) {
            read_listing();
        }
        read_sentence(line);
    }

    void read_file(std::string_view path, std::string_view value) {
        const std::optional<i64> number = parse_signed(value);
        if (skip(path, "/proc/sys/kernel/") || skip(path, "kernel.")) {
            if (number && starts_with_any(path, {"perf_", "nmi_watchdog", "kptr_restrict"})) {
                set(into_.sysctls[std::string(path)], *number);
            }
        } else if (skip(path, event_sources) && skip(path, "/") && sources_.size() < most_event_sources) {
            read_event_source(path, value);
        } else if (path.starts_with("/sys/") && path.ends_with("/current_clocksource")) {
            set(into_.clock_source, value);
        } else if (skip(path, "/sys/devices/system/cpu/cpu") && path.ends_with("/cpuinfo_max_freq")) {
            if (const auto cpu = parse_cpu(path.substr(0, path.find('/'))); cpu && number > 0) {
                set(into_.cpus[*cpu].clock_hz, static_cast<double>(*number) * 1e3);
            }
        } else if (path == "CONFIG_HZ" && number > 0 && number <= 10'000) {
            set(into_.tick_hz, *number);
        }
    }

    void read_event_source(std::string_view path, std::string_view value) {
        std::string_view& cpus = sources_[path.substr(0, path.find('/'))];
        const u64 number = parse_digits(value, 10).value_or(0);
        if (path.ends_with("/cpus")) {
            cpus = value;
        } else if (path.ends_with("/perf_event_mux_interval_ms") && number > 0 && 1000 % number == 0) {
            // The interval is one tick unless it has been changed, so CONFIG_HZ is preferred.
            set(into_.tick_hz, into_.tick_hz.value_or(1000 / number));
        }
    }

    /// Reads the output of ls, up to the next prompt.
    void read_listing() {
        constexpr unsigned most_lines = 100;
        Lines lines = lines_;
        for (unsigned count = 0;
             count < most_lines && lines.advance() && sources_.size() < most_event_sources &&
             !contains_any(lines.line(), {"$", "#", "/sys"});
             ++count) {
            for (const std::string_view name : split_words(lines.line().substr(0, longest_line))) {
                sources_[name.substr(0, name.find('@'))];
            }
        }
    }

    void list_pmus() {
        // Every kernel has these two sources, so a list without them is only a part.
        if (!sources_.contains("software") ||
            !(sources_.contains("breakpoint") || sources_.contains("tracepoint"))) {
            return;
        }
        set(into_.sysfs_pmus, std::vector<SysfsPmu>());
        for (const auto& [name, cpus] : sources_) {
            if ((!cpus.empty() || is_cpu_pmu(name)) && into_.sysfs_pmus->size() < most_pmus) {
                into_.sysfs_pmus->push_back({std::string(name), parse_cpu_list(cpus)});
            }
        }
    }

    void read_cpu_field(std::string_view key, std::string_view value) {
        if (key == "processor") {
            cpu_ = parse_cpu(value);
        } else if (cpu_ && is_any_of(key, {"model name", "cpu model"})) {
            set(into_.cpus[*cpu_].model, value);
        } else if (is_any_of(key, {"CPU implementer", "CPU part"}) && parse_number(value)) {
            CpuFacts& cpu = into_.cpus[cpu_.value_or(0)];
            set(key == "CPU part" ? cpu.part : cpu.implementer, *parse_number(value));
        } else if ((cpu_ && is_any_of(key, {"Hardware", "Model"})) || (boot_lines_ > 0 && key == "Machine")) {
            set(into_.board_model, value);
        }
    }

    void read_sentence(std::string_view line) {
        constexpr std::string_view model = "Machine model: ";
        if (const std::size_t at = line.find(model); at != npos) {
            set(into_.board_model, line.substr(at + model.size()));
        } else if (const auto source = find_pattern(lines_, "Switched to clocksource @")) {
            set(into_.clock_source, source->word);
        } else if (line.starts_with("Linux ")) {
            read_kernel_name(split_words(line));
        } else if (const auto level = find_pattern(lines_, "perf_event_paranoid setting is @:")) {
            read_file("kernel.perf_event_paranoid", level->word);
        } else if (const auto old_level = find_pattern(lines_, "The current value is @: -1")) {
            read_file("kernel.perf_event_paranoid", old_level->word);
        }
    }

    /// Reads "Linux version RELEASE ..." from the log, or "Linux HOST RELEASE #1 ... MACHINE" from uname.
    void read_kernel_name(const Words& words) {
        if (words.size() < 4 || !is_digit(words[2][0]) || !starts_with_any(words[3], {"(", "#"})) {
            return;
        }
        set(into_.kernel_release, words[2]);
        for (const std::string_view word : words) {
            if (words[3][0] == '#' && (is_any_of(word, {"aarch64", "mips", "mips64", "riscv64", "x86_64"}) ||
                                       word.starts_with("armv"))) {
                into_.architecture = word;
            }
        }
    }

    void follow_boot(std::string_view line) {
        if (line.starts_with(boot_landmarks[0])) {
            landmarks_.reset();
            boot_lines_ = 0;
        } else if (boot_lines_ == 0) {
            return;
        }
        ++boot_lines_;
        for (std::size_t index = 0; index < boot_landmarks.size(); ++index) {
            landmarks_[index] = landmarks_[index] || line.starts_with(boot_landmarks[index]);
        }
        if (consists_of(line, ".[]()<>-* ") || starts_with_any(line, {"...", "[..", "(..", "snip"}) ||
            contains_any(line, {"snip>", "snip]", "snip)", "- snip", "messages dropped"})) {
            boot_lines_ = 0;
        } else if (starts_with_any(line, {"Freeing unused kernel", "Freeing init memory"})) {
            if (landmarks_.all() && boot_lines_ >= fewest_boot_lines) {
                set(into_.has_whole_boot_log, true);
            }
            boot_lines_ = 0;
        }
    }

    Lines lines_;
    Observations& into_;
    bool has_found_ = false;
    /// This holds the `cpus` file of each event source, or an empty text.
    std::map<std::string_view, std::string_view> sources_;
    /// This is the CPU whose part of /proc/cpuinfo is being read.
    std::optional<unsigned> cpu_;
    /// This is 0 outside a boot log.
    unsigned boot_lines_ = 0;
    std::bitset<boot_landmarks.size()> landmarks_;
};

}  // namespace

bool read_system_facts(std::string_view text, Observations& into) {
    return FactReader(text, into).read();
}

}  // namespace pmusim::diagnose
