#include "sim/run/simulation.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "kernel/kernel.hpp"
#include "sim/analysis/ledger_builder.hpp"
#include "sim/analysis/observed_symptom.hpp"
#include "sim/board/board.hpp"
#include "sim/board/board_monitor.hpp"
#include "sim/run/cpu_identity.hpp"
#include "sim/run/run_debugger.hpp"

namespace pmusim {
namespace {

/// A board with the kernel on it.
class Simulation final : public sc_core::sc_module {
public:
    Simulation(const sc_core::sc_module_name& name, const RunPlan& plan, Journal& journal,
               const RunHooks& hooks)
        : sc_module(name),
          plan_(plan),
          journal_(journal),
          hooks_(hooks),
          board_("board", plan.machine, plan.engine, plan.seed),
          probe_("probe", board_, hooks.board_observers),
          processors_(board_.cores().begin(), board_.cores().end()),
          kernel_(kernel_setup(journal), processors_, board_.memory(), journal) {
        for (Core* core : board_.cores()) {
            core->set_sink(kernel_.sink(core->index()));
        }
        SC_HAS_PROCESS(Simulation);
        SC_METHOD(reach_time_limit);
        sensitive << time_limit_.event();
        dont_initialize();
    }

    RunResult run() {
        RunDebugger* const debugger = hooks_.debugger;
        if (debugger == nullptr) {
            return run_to_end();
        }
        debugger->attach(board_, kernel_.processes(),
                         {.notify = hooks_.notify,
                          .serve_host = [this] { return poll_host(); },
                          .end_run = [this](int signal) { interrupt(signal); }});
        return run_with(*debugger, [&] {
            RunResult result = run_to_end();
            if (result.ending == RunResult::Ending::failed) {
                debugger->show_failure(result.failure);
            }
            return result;
        });
    }

private:
    RunResult run_to_end() {
        run_until_paused();
        probe_.detach();
        RunResult measured = result();
        if (kernel_.exit_status()) {
            let_children_finish();
        }
        return measured;
    }

    void run_until_paused() {
        constexpr Picoseconds poll_interval = picoseconds_per_second / 100;
        do {
            sc_core::sc_start(std::max(to_sc_time(poll_interval), time_to_next_activity()));
            check_health();
            if (const int signal = poll_host(); signal != 0) {
                interrupt(signal);
            } else if (hooks_.debugger != nullptr && !ended_) {
                hooks_.debugger->poll();
            }
        } while (!ended_);
    }

    /// perf does not wait for the command's children either, but there they live on. Nothing of what they do
    /// is in a result.
    void let_children_finish() {
        if (children_are_waiting_) {
            journal_ = Journal();
            if (plan_.max_time == never) {
                time_limit_.set(kernel_.end_time() + time_for_children);
            }
            ended_ = false;
            children_may_go_on_.notify(sc_core::SC_ZERO_TIME);
            try {
                run_until_paused();
            } catch (const Error& failure) {
                note_failure(failure.what());
            }
        }
        constexpr std::size_t most_named = 32;
        std::vector<std::string> names = kernel_.processes().running_processes();
        if (names.size() > most_named) {
            names[most_named] = fmt::format("and {} more", names.size() - most_named);
            names.resize(most_named + 1);
        }
        if (!names.empty()) {
            hooks_.notify(fmt::format("outlived the command, and cut short: {}; {}", fmt::join(names, ", "),
                                      why_children_were_cut_short()));
        }
    }

    std::string why_children_were_cut_short() const {
        if (failure_) {
            return *failure_;
        }
        if (stopped_.value().first == RunResult::Ending::interrupted) {
            return "the run was interrupted";
        }
        return plan_.max_time != never
                   ? "the run reached --max-time"
                   : fmt::format(
                         "children get {} simulated seconds to finish, or until --max-time if that is given",
                         time_for_children / picoseconds_per_second);
    }

    void pause() {
        ended_ = true;
        sc_core::sc_pause();
    }

    Kernel::Setup kernel_setup(const Journal& journal) {
        const Machine& machine = plan_.machine;
        return {
            .settings = machine.kernel,
            .platform = machine.platform(),
            .process = {.instruction_set = machine.core.instruction_set,
                        .features = machine.core.features,
                        .cpu_count = machine.board.cpus,
                        .cpu = identity_of(machine),
                        .release = machine.kernel.release,
                        .timer_slack = machine.kernel.timer_slack,
                        .sysroot = plan_.sysroot,
                        .seed = plan_.seed,
                        .frame_gap_period = machine.board.frame_gap_period,
                        .notify = hooks_.notify,
                        .pmu_user_access = machine.board.pmu.user_access,
                        .has_time_limit = plan_.max_time != never,
                        .is_stopping =
                            [this] { return stopped_ || (hooks_.stop_signal && hooks_.stop_signal() != 0); }},
            .command = plan_.command,
            .measurement = plan_.measurement,
            .on_start =
                [this, &journal](Picoseconds now) {
                    journal.write(now, record::CommandStarted{});
                    start_time_ = now;
                    time_limit_.set(now + std::min(plan_.max_time, longest_run));
                },
            .on_end = [this] { pause(); },
            .on_children_left =
                [this] {
                    children_are_waiting_ = true;
                    pause();
                    sc_core::wait(children_may_go_on_);
                },
            .on_failure = [this](const std::string& reason) { note_failure(reason); }};
    }

    static sc_core::sc_time time_to_next_activity() {
        return sc_core::sc_pending_activity_at_future_time() ? sc_core::sc_time_to_pending_activity()
                                                             : sc_core::SC_ZERO_TIME;
    }

    void check_health() {
        probe_.check_health();
        if (!ended_ && !sc_core::sc_pending_activity()) {
            note_failure("the machine hangs: every core waits for an interrupt that cannot come");
            ended_ = true;
        }
        if (start_time_ == never && failure_) {
            throw Error("{}", *failure_);
        }
        try {
            HostUse::of_this_process().check_all();
        } catch (const Error& excess) {
            note_failure(excess.what());
            stop(RunResult::Ending::failed, failure_status);
        }
    }

    void note_failure(const std::string& reason) { failure_ = failure_.value_or(reason); }

    int poll_host() const { return hooks_.poll(systemc_now() - std::min(systemc_now(), start_time_)); }
    void interrupt(int signal) { stop(RunResult::Ending::interrupted, signal_status_base + signal); }
    void reach_time_limit() { stop(RunResult::Ending::time_limit, time_limit_status); }

    void stop(RunResult::Ending ending, int status) {
        if (stopped_) {
            return;
        }
        stopped_ = {ending, status};
        kernel_.request_stop();
        for (Core* core : board_.cores()) {
            core->demand_attention();
        }
    }

    std::pair<RunResult::Ending, int> ending() const {
        if (failure_) {
            return {RunResult::Ending::failed, failure_status};
        }
        return kernel_.exit_status() ? std::pair(RunResult::Ending::exited, *kernel_.exit_status())
                                     : stopped_.value();
    }

    RunResult result() {
        // No CPU halts in a machine that hangs.
        const Picoseconds end = kernel_.end_time() != 0 ? kernel_.end_time() : systemc_now();
        kernel_.perf_tool().finish(end);
        RunResult result{.failure = failure_.value_or(""),
                         .duration = end - std::min(end, start_time_),
                         .events = kernel_.perf_tool().readings(),
                         .profiles = kernel_.profiler().profiles(Clock(plan_.machine.board.cpu_hz)),
                         .dropped_records = kernel_.perf_tool().dropped_records(),
                         .interrupts = kernel_.interrupt_counts()};
        for (InterruptCount& count : result.interrupts) {
            count.missed = count.name == Kernel::periodic_device_name ? board_.missed_deadlines() : 0;
        }
        std::tie(result.ending, result.exit_status) = ending();
        result.killed_by = kernel_.processes().killed_by();
        for (const Core* core : board_.cores()) {
            result.totals.user.add(core->totals().user);
            result.totals.kernel.add(core->totals().kernel);
        }
        return result;
    }

    const RunPlan& plan_;
    Journal& journal_;
    const RunHooks& hooks_;
    Board board_;
    BoardMonitor probe_;
    std::vector<Processor*> processors_;
    Kernel kernel_;
    Alarm time_limit_;
    Picoseconds start_time_ = never;
    std::optional<std::pair<RunResult::Ending, int>> stopped_;
    std::optional<std::string> failure_;
    bool ended_ = false;
    /// The command has left children, and the CPU on which it ended waits for the event.
    bool children_are_waiting_ = false;
    sc_core::sc_event children_may_go_on_;
};

}  // namespace

RunResult simulate(const RunPlan& plan, Journal& journal, const RunHooks& hooks) {
    HostUse::of_this_process().set_limits(plan.machine.limits, plan.machine.board.ram_bytes);
    RecordCounter tally(plan.measurement.events.size());
    LedgerBuilder ledgers(plan);
    journal.subscribe(tally);
    journal.subscribe(ledgers);
    RunResult result = std::make_unique<Simulation>("simulation", plan, journal, hooks)->run();
    result.records = tally.counts();
    ledgers.finish(result);
    result.findings = findings_of(plan, result);
    return result;
}

}  // namespace pmusim
