// This file makes the subject "probe", which is what the probe's busy loop gave on all the CPUs.

#include <algorithm>
#include <set>

#include "sim/diagnose/count_kinds.hpp"
#include "sim/diagnose/facts.hpp"

namespace pmusim::diagnose {
namespace {

using Number = Facts::Number;

// A run that got less than this share of its samples has lost its interrupt, whatever else is wrong.
constexpr double least_living_share = 0.02;
// A line that cannot be cleared interrupts far more often than this in one run.
constexpr u64 least_storm = 5000;

class LoopFacts {
public:
    explicit LoopFacts(const Observations& observations) {
        for (const ProbeRun& run : observations.probe) {
            probed_.insert(run.cpu);
            if (run.mode == ProbeRun::Mode::count) {
                note_count(run);
            }
        }
        for (const ProbeRun& run : observations.probe) {
            if (run.mode != ProbeRun::Mode::count) {
                note_samples(run);
            }
            note_interrupts(run);
        }
    }

    Facts facts(const Observations& observations) const {
        Facts facts;
        add_platform_facts(facts, observations.architecture, observations.kernel_release);
        facts.cpus("probed", probed_);
        facts.cpus("refused", refused_);
        facts.cpus("counting", counting_);
        facts.cpus("not_counting", not_counting_);
        CpuSet uncounted = refused_;
        uncounted.insert(not_counting_.begin(), not_counting_.end());
        facts.cpus("uncounted", uncounted);
        // Linux gives a PMU whose one line is not private to each CPU to the first CPU alone.
        facts.flag("looks_shared", counting_.size() == 1 && !uncounted.empty() && lines_.size() <= 1 &&
                                       kinds_of_core(observations) <= 1);
        facts.flag("kernel_has_pmu", kernel_has_pmu(observations));
        facts.flag("is_root", observations.is_root.value_or(false));
        facts.cpus("stopped", stopped_);
        facts.cpus("gated", gated_);
        facts.cpus("sampling", sampling_);
        facts.cpus("cannot_sample", cannot_sample_);
        CpuSet silent;
        CpuSet stops;
        for (const unsigned cpu : starved_) {
            if (counting_.contains(cpu) || !counted_on_.contains(cpu)) {
                (sampling_.contains(cpu) ? stops : silent).insert(cpu);
            }
        }
        facts.cpus("silent", silent);
        facts.cpus("sometimes_silent", stops);
        facts.cpus("stormed", stormed_);
        facts.cpus("storm_sources", storm_sources_);
        facts.amount("storm_interrupts", storm_interrupts_);
        facts.amount("pmu_lines", lines_.size());
        facts.amount("interrupts", known_if(!lines_.empty(), interrupts_));
        facts.flag(
            "line_disabled",
            std::ranges::count(observations.messages, Message::Kind::interrupt_disabled, &Message::kind) > 0);
        facts.share("least_share_by_frequency", least_by_frequency_);
        facts.share("least_share_by_period", least_by_period_);
        facts.amount("throttles", throttles_);
        return facts;
    }

private:
    void note_count(const ProbeRun& run) {
        const auto row = [&](CountKind kind) {
            const auto found = std::ranges::find(run.stat.counts, kind, kind_of);
            return found == run.stat.counts.end() ? nullptr : &*found;
        };
        const Count* cycles = row(CountKind::cycles);
        const Count* instructions = row(CountKind::instructions);
        const Count* clock = row(CountKind::clock);
        if (cycles == nullptr) {
            return;
        }
        counted_on_.insert(run.cpu);
        if (cycles->status == Count::Status::not_supported) {
            refused_.insert(run.cpu);
        } else if (cycles->status == Count::Status::not_counted || cycles->running_share.value_or(1) < 0.1) {
            not_counting_.insert(run.cpu);
        } else if (cycles->value == 0) {
            stopped_.insert(run.cpu);
        } else {
            counting_.insert(run.cpu);
            if (instructions != nullptr && instructions->status == Count::Status::counted &&
                instructions->value == 0) {
                gated_.insert(run.cpu);
            }
            clocks_[run.cpu] =
                ratio(cycles->value, clock != nullptr ? clock->value / 1000 : run.busy_seconds);
        }
    }

    void note_samples(const ProbeRun& run) {
        if (std::ranges::count(run.messages, Message::Kind::sampling_not_supported, &Message::kind) > 0) {
            cannot_sample_.insert(run.cpu);
            return;
        }
        if (run.sampled_event.find("-clock") != std::string::npos) {
            return;
        }
        if (!run.succeeded) {
            return;
        }
        throttles_ += run.records.throttles;
        // perf may have lowered the frequency, and the rules about the limit report that.
        const bool by_frequency = run.mode == ProbeRun::Mode::frequency;
        const bool has_rate =
            run.recording && !run.recording->events.empty() && run.recording->events[0].frequency != 0;
        const auto frequency = static_cast<double>(has_rate ? run.recording->events[0].frequency : run.rate);
        const Number share = ratio(ratio(run.records.samples, run.busy_seconds),
                                   by_frequency ? frequency : ratio(clocks_[run.cpu], run.rate));
        const bool is_starved = run.records.samples == 0 ||
                                (share.value_or(1) < least_living_share && run.records.throttles == 0);
        (is_starved ? starved_ : sampling_).insert(run.cpu);
        if (Number& least = by_frequency ? least_by_frequency_ : least_by_period_; share && !is_starved) {
            least = std::min(*share, least.value_or(*share));
        }
    }

    void note_interrupts(const ProbeRun& run) {
        const InterruptTable& table = run.interrupts;
        for (const InterruptRow& row : table.rows) {
            lines_.insert(row.label);
            for (std::size_t column = 0; column < row.counts.size(); ++column) {
                const unsigned cpu = column < table.cpus.size() ? table.cpus[column] : column;
                interrupts_ += row.counts[column];
                if (cpu != run.cpu && row.counts[column] >= least_storm && !sampling_.contains(run.cpu)) {
                    stormed_.insert(cpu);
                    storm_sources_.insert(run.cpu);
                    storm_interrupts_ = std::max(storm_interrupts_, row.counts[column]);
                }
            }
        }
    }

    CpuSet probed_;
    CpuSet counted_on_;
    CpuSet refused_;
    CpuSet counting_;
    CpuSet not_counting_;
    CpuSet stopped_;
    CpuSet gated_;
    CpuSet sampling_;
    CpuSet cannot_sample_;
    CpuSet starved_;
    CpuSet stormed_;
    CpuSet storm_sources_;
    std::map<unsigned, Number> clocks_;
    std::set<std::string> lines_;
    u64 interrupts_ = 0;
    u64 storm_interrupts_ = 0;
    u64 throttles_ = 0;
    Number least_by_frequency_;
    Number least_by_period_;
};

}  // namespace

void add_probe_subjects(const Observations& observations, std::vector<Subject>& subjects) {
    if (!observations.probe.empty()) {
        subjects.push_back({"probe", LoopFacts(observations).facts(observations)});
    }
}

}  // namespace pmusim::diagnose
