#include "sim/analysis/overflow_follower.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "pmu/pmuv3_registers.hpp"

namespace pmusim {

void OverflowFollower::attach(const BoardView& view) {
    view_ = &view;
    levels_.resize(view.line_names().size());
    for (unsigned cpu = 0; cpu < view.cpu_count(); ++cpu) {
        cpus_.push_back(
            {interrupt_path(plan_.machine.board, view, cpu), line_named(view, fmt::format("irq{}", cpu))});
    }
}

void OverflowFollower::follow_lines(Capture& capture, Picoseconds when) const {
    const std::vector<InterruptPath::Hop>& hops = cpus_[capture.cpu].path.hops;
    while (capture.hops.size() < hops.size() && levels_[hops[capture.hops.size()].line]) {
        capture.hops.push_back(when);
    }
}

void OverflowFollower::read_registers(Capture& capture) const {
    if (!capture.pmu_registers.empty()) {
        return;
    }
    capture.pmu_registers = view_->pmu(capture.cpu).interrupt_registers(capture.counter);
    for (const InterruptPath::Hop& hop : cpus_[capture.cpu].path.hops) {
        for (const InterruptPath::Gauge& gauge : hop.gauges) {
            capture.gauges.push_back(gauge.read());
        }
    }
}

// While time stands still, a device may not have seen its input change yet.
void OverflowFollower::read_settled_registers(Picoseconds now) {
    for (Cpu& cpu : cpus_) {
        for (auto& [counter, capture] : cpu.latest) {
            if (now > capture.overflowed) {
                read_registers(capture);
            }
        }
    }
}

void OverflowFollower::follow_change(Capture& capture, Picoseconds when, std::size_t line, bool level) const {
    const InterruptPath& path = cpus_[capture.cpu].path;
    if (!level && line == path.hops.front().line && !capture.hops.empty()) {
        capture.withdrawn = std::min(capture.withdrawn, when);
    }
    if (!level || !capture.is_waiting() || capture.signalled != never || capture.is_served()) {
        return;
    }
    follow_lines(capture, when);
    const auto interrupted =
        static_cast<unsigned>(std::ranges::find(cpus_, line, &Cpu::irq_line) - cpus_.begin());
    if (interrupted < cpus_.size() && capture.hops.size() == path.hops.size() &&
        path.is_signalled_to(interrupted)) {
        capture.signalled = when;
        capture.signalled_cpu = interrupted;
        read_registers(capture);
    }
}

void OverflowFollower::line_changed(Picoseconds when, std::size_t line, bool level) {
    levels_[line] = level;
    read_settled_registers(when);
    for (Cpu& cpu : cpus_) {
        for (auto& [counter, capture] : cpu.latest) {
            follow_change(capture, when, line, level);
        }
    }
}

void OverflowFollower::counter_changed(Picoseconds when, const CounterUpdate& update) {
    read_settled_registers(when);
    if (update.change == CounterChange::overflowed) {
        note_overflow(when, update.cpu, update.counter);
        return;
    }
    Cpu& cpu = cpus_[update.cpu];
    const bool is_load = update.change == CounterChange::loaded;
    if (is_load) {
        cpu.loads[update.counter] = {when, view_->pmu(update.cpu).count_register(update.counter)};
        cpu.last_loaded = update.counter;
    }
    const auto followed = cpu.latest.find(update.counter);
    if (followed != cpu.latest.end() && (is_load || update.change == CounterChange::stopped)) {
        Capture& capture = followed->second;
        capture.waited_until = std::min(capture.waited_until, when);
        if (is_load && capture.reloaded.when == never) {
            capture.reloaded = cpu.loads[update.counter];
        }
    }
}

bool OverflowFollower::counts_wraps_of_lower(unsigned cpu, unsigned counter) const {
    if (plan_.machine.core.pmu.architecture != PmuArchitecture::pmuv3 || counter % 2 == 0 ||
        counter >= plan_.machine.core.pmu.counters) {
        return false;
    }
    const std::string type = fmt::format("PMEVTYPER{}_EL0", counter);
    return std::ranges::any_of(view_->pmu(cpu).all_registers(), [&](const RegisterValue& each) {
        return each.name == type && pmuv3::PMEVTYPER_EVENT.of(each.value) == pmuv3::chain_event;
    });
}

void OverflowFollower::note_overflow(Picoseconds when, unsigned cpu_index, unsigned counter) {
    // The lower counter of a chained pair raises no interrupt.
    if (counts_wraps_of_lower(cpu_index, counter + 1)) {
        return;
    }
    Cpu& cpu = cpus_[cpu_index];
    if (const auto earlier = cpu.latest.find(counter); earlier != cpu.latest.end()) {
        if (earlier->second.is_waiting()) {
            return;
        }
        file_away(std::move(earlier->second));
    }
    Capture& capture =
        cpu.latest[counter] = {.cpu = cpu_index,
                               .counter = counter,
                               .armed = cpu.loads[counter],
                               .overflowed = when,
                               .overflowed_count = view_->pmu(cpu_index).count_register(counter)};
    // The driver loads a pair's lower half last, so that is the load that the journal explained.
    if (counts_wraps_of_lower(cpu_index, counter)) {
        capture.armed.low_half = cpu.loads[counter - 1].value;
        capture.armed.purpose = cpu.loads[counter - 1].purpose;
    }
    follow_lines(capture, when);
}

void OverflowFollower::detach(Picoseconds when) {
    for (Cpu& cpu : cpus_) {
        for (auto& [counter, capture] : std::exchange(cpu.latest, {})) {
            capture.waited_until = std::min(capture.waited_until, when);
            file_away(std::move(capture));
        }
    }
}

void OverflowFollower::file_away(Capture capture) {
    constexpr u64 kept_in_a_row = 4;
    Kept& kept = kept_[capture.event()];
    if (capture.is_served()) {
        ++kept.served_count;
        if (kept.served_count - std::bit_floor(kept.served_count) < kept_in_a_row) {
            read_registers(kept.served.emplace_back(std::move(capture)));
        }
    } else if (!kept.longest_unserved || capture.wait() > kept.longest_unserved->wait()) {
        read_registers(kept.longest_unserved.emplace(std::move(capture)));
    }
}

template <typename Visit>
void OverflowFollower::for_each_capture(const record::EventId& event, Visit visit) {
    for (Capture& capture : kept_[event.index].served) {
        if (capture.is_of(event)) {
            visit(capture);
        }
    }
    for (Cpu& cpu : cpus_) {
        for (auto& [counter, capture] : cpu.latest) {
            if (capture.is_of(event)) {
                visit(capture);
            }
        }
    }
}

void OverflowFollower::receive(Picoseconds when, const Record& record) {
    if (const auto* interrupt = std::get_if<record::InterruptTaken>(&record)) {
        note_interrupt(when, *interrupt);
    } else if (const auto* sample = std::get_if<record::Sample>(&record)) {
        note_sample(when, *sample);
    } else if (const auto* load = std::get_if<record::CounterLoaded>(&record)) {
        note_load(*load);
    } else if (const auto* read = std::get_if<record::CounterRead>(&record);
               read != nullptr && read->for_overflow) {
        note_service(when, read->event);
    }
}

void OverflowFollower::note_load(const record::CounterLoaded& load) {
    if (plan_.measurement.events[load.event.index].attributes.type == EventAttributes::Type::software) {
        return;
    }
    Cpu& cpu = cpus_[load.cpu];
    CounterLoad& explained = cpu.loads[cpu.last_loaded];
    explained.purpose = load;
    for (auto& [counter, capture] : cpu.latest) {
        // A period of a few events ends before the driver has told of its load.
        if (counter == cpu.last_loaded && capture.armed.when == explained.when) {
            capture.armed.purpose = load;
        }
        if (capture.is_of(load.event) && capture.reloaded.when != never && !capture.reloaded.purpose &&
            cpu.last_loaded == counter - (capture.armed.low_half ? 1 : 0)) {
            capture.reloaded.purpose = load;
            capture.reloaded.low_half =
                capture.armed.low_half ? std::optional(explained.value) : std::nullopt;
        }
    }
}

void OverflowFollower::note_interrupt(Picoseconds when, const record::InterruptTaken& interrupt) {
    Cpu& cpu = cpus_[interrupt.cpu];
    for (auto& [counter, capture] : cpu.latest) {
        // On a line that has several handlers, the record comes after the handler's work.
        if (interrupt.from_pmu && capture.taken == never && when >= capture.overflowed &&
            when <= capture.waited_until && capture.hops.size() == cpu.path.hops.size()) {
            capture.taken = when;
            capture.taken_line = interrupt.line;
        }
    }
}

void OverflowFollower::note_service(Picoseconds when, const record::EventId& event) {
    for_each_capture(event, [&](Capture& capture) {
        if (capture.found == never && capture.reloaded.when == never) {
            capture.found = when;
        } else {
            capture.superseded = std::min(capture.superseded, when);
        }
    });
}

void OverflowFollower::note_sample(Picoseconds when, const record::Sample& sample) {
    for_each_capture(sample.event, [&](Capture& capture) {
        if (capture.sampled == never && when >= capture.found && when < capture.superseded) {
            capture.sampled = when;
            capture.sample = sample;
        }
    });
}

std::vector<OverflowJourney> OverflowFollower::journeys() const {
    // A healthy kernel too leaves an overflow unserved, if it stops the counter with interrupts masked.
    constexpr u64 longest_masked_cycles = 100'000;
    const auto is_stranded = [&](const Capture& capture) {
        const bool stopped_on_the_way = capture.hops.size() < cpus_[capture.cpu].path.hops.size();
        return capture.wait() >
               (stopped_on_the_way ? 0 : Clock(plan_.machine.board.cpu_hz).time_of(longest_masked_cycles));
    };
    const auto merit = [](const Capture& capture) {
        return std::tuple(capture.sampled != never, capture.signalled != never,
                          capture.sample.level == Level::user, capture.overflowed);
    };
    std::vector<OverflowJourney> journeys;
    const auto describe = [&](const Capture& capture) {
        journeys.push_back(describe_overflow(plan_, cpus_[capture.cpu].path, capture));
    };
    for (const auto& [event, kept] : kept_) {
        if (kept.longest_unserved && (kept.served.empty() || is_stranded(*kept.longest_unserved))) {
            describe(*kept.longest_unserved);
        }
        if (!kept.served.empty()) {
            describe(*std::ranges::max_element(kept.served, {}, merit));
        }
    }
    return journeys;
}

}  // namespace pmusim
