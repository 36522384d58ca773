#include <algorithm>
#include <csignal>
#include <map>

#include <fcntl.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "base/error.hpp"
#include "sim/board/simulation.hpp"
#include "sim/cli/commands.hpp"
#include "sim/cli/sweep_fingerprints.hpp"
#include "sim/cli/terminal.hpp"
#include "sim/cli/workers.hpp"
#include "sim/config/sweep.hpp"
#include "sim/output/json_report.hpp"
#include "sim/output/sweep_file.hpp"
#include "sim/output/text_table.hpp"

namespace pmusim {
namespace {

constexpr const char* null_device = "/dev/null";

/// The command that a sweep repeats.
class SweptCommand {
public:
    SweptCommand(Arguments arguments, const Sweep& sweep) : arguments_(std::move(arguments)), sweep_(sweep) {
        const CommandLine line = parse();
        refuse_outputs(line);
        for (const Sweep::Axis& axis : sweep.axes()) {
            if ((axis.key == "frequency" || axis.key == "period") && arguments_.front() != "record") {
                throw Error("{} takes no samples, so it has no {} to vary; sweep record", arguments_.front(),
                            axis.key);
            }
        }
        options_end_ = arguments_.size() - line.operands().size();
        options_end_ -= arguments_[options_end_ - 1] == "--" ? 1 : 0;
    }

    const Arguments& arguments() const { return arguments_; }

    /// The varied values come last, and so outrank the command's own.
    RunPlan plan(u64 run) const {
        Arguments arguments = arguments_;
        const Arguments options = sweep_.options_of(run);
        arguments.insert(arguments.begin() + static_cast<std::ptrdiff_t>(options_end_), options.begin(),
                         options.end());
        return plan_of(arguments);
    }

private:
    CommandLine parse() const {
        if (arguments_.empty()) {
            throw Error("there is no command to sweep; end with one, as in '-- stat noploop 1'");
        }
        for (const Subcommand& command : {stat_command(), record_command(), run_command()}) {
            if (arguments_.front() == command.name) {
                return {{arguments_.begin() + 1, arguments_.end()}, command.options, true};
            }
        }
        throw Error("a sweep's command must be stat, record or run, not '{}'", arguments_.front());
    }

    static void refuse_outputs(const CommandLine& line) {
        if (line.has("gdb")) {
            throw Error("a sweep's runs cannot be debugged; leave out --gdb, or make the one run by itself");
        }
        for (const char* option : {"output", "json", "html", "trace", "vcd"}) {
            if (line.text(option).value_or(null_device) != null_device) {
                throw Error("every run would write '{}'; leave out --{}, for a sweep writes only its rows",
                            *line.text(option), option);
            }
        }
    }

    Arguments arguments_;
    const Sweep& sweep_;
    std::size_t options_end_ = 0;
};

/// A bad value spoils some runs, and a misspelt key, option or program spoils all. This finds a run that is
/// not spoilt, or throws the commonest complaint.
RunPlan some_plan(const SweptCommand& command, u64 runs) {
    constexpr u64 most_tries = 200;
    Random random(0, "sweep");
    std::map<std::string, unsigned> complaints;
    for (u64 attempt = 1; attempt <= std::min(runs, most_tries); ++attempt) {
        try {
            return command.plan(runs <= most_tries ? attempt : random.below(runs) + 1);
        } catch (const Error& failure) {
            ++complaints[failure.what()];
        }
    }
    const auto commonest =
        std::ranges::max_element(complaints, {}, [](const auto& each) { return each.second; });
    throw Error("no run of the sweep can start: {}", commonest->first);
}

std::vector<std::string> event_names_of(const RunPlan& plan) {
    std::vector<std::string> names;
    std::ranges::transform(plan.measurement.events, std::back_inserter(names), &EventRequest::name);
    return names;
}

/// Programs that run side by side cannot share a terminal. And only the sweep's own process ends a run, or a
/// part of one could pass for the whole.
void detach_worker() {
    const int null = open(null_device, O_RDWR | O_CLOEXEC);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        dup2(null, stream);
    }
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        std::signal(signal, SIG_IGN);
    }
}

nlohmann::ordered_json simulate_silently(const RunPlan& plan) {
    Journal journal;
    const RunHooks hooks{[](const std::string& /*message*/) {}, [](Picoseconds /*elapsed*/) { return 0; }};
    return json_report(plan, simulate(plan, journal, hooks));
}

/// How far a shard has got. A terminal gets a line that changes, and a log a new line now and then.
class SweepProgress {
public:
    void count(bool is_done, bool has_failed) {
        ++runs_;
        done_ += is_done ? 1 : 0;
        resumed_ = done_;
        failed_ += has_failed ? 1 : 0;
    }

    void finish_run(bool has_failed) {
        ++done_;
        failed_ += has_failed ? 1 : 0;
    }

    u64 resumed() const { return resumed_; }
    bool is_complete() const { return done_ == runs_; }

    std::string summary() const {
        return fmt::format("{} of {} runs done{}", grouped(done_), grouped(runs_),
                           failed_ == 0 ? "" : fmt::format(", {} failed", grouped(failed_)));
    }

    void show() {
        if (line_.is_due()) {
            line_.show(forecast());
        } else if (!on_terminal_ && line_.host_seconds() >= next_log_) {
            tell(forecast() + "\n");
            next_log_ += log_interval_seconds;
        }
    }

    void clear() { line_.clear(); }

private:
    static constexpr double log_interval_seconds = 30;

    std::string forecast() const {
        if (done_ == resumed_) {
            return "pmusim: " + summary();
        }
        const double seconds_per_run = line_.host_seconds() / static_cast<double>(done_ - resumed_);
        return fmt::format("pmusim: {}; about {:.0f} s to go", summary(),
                           seconds_per_run * static_cast<double>(runs_ - done_));
    }

    ProgressLine line_;
    bool on_terminal_ = isatty(STDERR_FILENO) != 0;
    double next_log_ = log_interval_seconds;
    u64 runs_ = 0;
    u64 done_ = 0;
    u64 resumed_ = 0;
    u64 failed_ = 0;
};

int run_sweep(const CommandLine& line) {
    constexpr u64 most_workers = 512;
    constexpr int signal_status_base = 128;
    const Sweep sweep(line.all("vary"));
    const Shard shard = Shard::parse(line.text("shard").value_or("1/1"));
    const u64 workers = line.number("jobs", {1, most_workers}).value_or(usable_cores());
    if (!line.has("output")) {
        throw Error("a sweep needs a file for its rows; give -o FILE.csv or -o FILE.jsonl");
    }
    const std::string path = *line.text("output");
    const SweptCommand command(line.operands(), sweep);
    const RunPlan example = some_plan(command, sweep.runs());
    const std::unique_ptr<SweepRows> rows = sweep_rows_for(
        path, sweep, fingerprints(sweep, command.arguments(), example), event_names_of(example));
    SweepFile file(path, *rows, sweep.runs());

    SweepProgress progress;
    std::vector<u64> due;
    for (u64 run = 1; run <= sweep.runs(); ++run) {
        if (shard.has(run)) {
            progress.count(file.has(run), file.has_failed(run));
            if (!file.has(run)) {
                due.push_back(run);
            }
        }
    }
    if (progress.resumed() > 0) {
        tell(fmt::format("pmusim: resuming {}: {}\n", path, progress.summary()));
    }
    if (file.has_earlier_rows()) {
        tell(
            "pmusim: some rows are from an earlier version, whose figures differ. They are kept, and their "
            "'sweep' field tells them apart; delete a row to repeat its run\n");
    }

    const auto work = [&](std::size_t job) {
        detach_worker();
        return rows->row(due[job], simulate_silently(command.plan(due[job])));
    };
    const auto keep = [&](std::size_t job, const JobOutcome& outcome) {
        file.append(outcome.succeeded ? outcome.text : rows->failed_row(due[job], outcome.text));
        progress.finish_run(file.has_failed(due[job]));
    };
    const auto should_go_on = [&] {
        progress.show();
        return caught_stop_signal() == 0;
    };
    run_jobs({due.size(), workers, work, keep, should_go_on});
    file.sort();
    progress.clear();
    tell(fmt::format("pmusim: {}; the rows are in {}\n", progress.summary(), path));
    if (!progress.is_complete()) {
        tell("pmusim: interrupted; the same command goes on from here\n");
        return signal_status_base + caught_stop_signal();
    }
    return 0;
}

}  // namespace

Subcommand sweep_command() {
    return {
        "sweep",
        "run a command with every combination of some settings",
        "--vary KEY=V1,V2,... [OPTIONS] -o FILE -- stat|record|run ...",
        "  pmusim sweep --vary kernel=3.3-rc1,6.1 --vary frequency=100,1000 -o rates.csv -- record noploop "
        "10\n"
        "  pmusim sweep --vary core.l1d.size_kib=16,32 --vary seed=1..5 -o l1.jsonl -- stat -e r03 ./a.out\n",
        {{"Sweep",
          {{"vary", "KEY=V1,V2,...",
            "a setting, or seed, board, kernel, frequency or period; 1..5 stands for 1,2,3,4,5"},
           {"output,o", "FILE", "the rows, as .csv or .jsonl; a file that this sweep began is resumed"},
           {"jobs,j", "N", "runs at once (default: one for each core)"},
           {"shard", "I/N", "do only part I of N, to spread the sweep over machines"}}}},
        true,
        run_sweep};
}

}  // namespace pmusim
