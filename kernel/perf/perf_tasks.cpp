// This file has the perf core's hooks in the life of a task. A task's events move with it between CPUs, and
// the tasks that it creates inherit them.

#include "kernel/perf/perf_core.hpp"

namespace pmusim {

template <typename Kind>
void PerfCore::write_side_band(CpuServices& cpu, Kind side_band) {
    std::vector<const PerfEvent*> recipients;
    for (const std::shared_ptr<EventContext>& context : events_on(cpu).contexts()) {
        context->for_each_enabled_event([&](const PerfEvent& event) {
            const SideBandChoice& wanted = event.attributes.side_band;
            if ((wanted.comm || wanted.mmap || wanted.task) &&
                event.group->may_run_on(cpu.processor().index())) {
                recipients.push_back(&event);
            }
        });
    }
    if (recipients.empty() && !listener_) {
        return;
    }
    side_band.stamp = sampler_.stamp(cpu);
    if (listener_) {
        listener_(cpu, side_band);
    }
    for (const PerfEvent* event : recipients) {
        side_band.event = event->id;
        event->output->write_side_band(cpu, side_band);
    }
}

void PerfCore::inherit(const EventGroup& group, const std::shared_ptr<EventContext>& context) {
    const auto copied = std::make_shared<EventGroup>(
        EventGroup{.context = context, .cpu = group.cpu, .list = group.list, .needs_pmu = group.needs_pmu});
    for (PerfEvent* member : group.members) {
        PerfEvent& original = member->original != nullptr ? *member->original : *member;
        if (original.closing) {
            continue;
        }
        // In frequency mode the copy starts from the period that the original has found.
        const auto copy =
            std::make_shared<PerfEvent>(PerfEvent{.id = {member->id.index, member->id.id, new_id()},
                                                  .attributes = original.attributes,
                                                  .driver = member->driver,
                                                  .output = member->output,
                                                  .journal = member->journal,
                                                  .group = copied,
                                                  .original = &original,
                                                  .enabled = member->enabled && !has_failed(*member),
                                                  .period = original.period,
                                                  .period_left = static_cast<i64>(original.period),
                                                  .last_period = original.period,
                                                  .code = member->code});
        copied->members.push_back(copy.get());
        original.copies.push_back(copy);
    }
    if (!copied->members.empty()) {
        context->list_for(*copied).push_back(copied);
    }
}

void PerfCore::forked(CpuServices& cpu, TaskId parent, TaskId child) {
    profiler().code().forked(cpu.processor().index(), parent, child);
    const std::shared_ptr<EventContext> context = tasks_[child.tid].context;
    EventContext& parents = *events_on(cpu).task_context();
    bool inherits_all = true;
    parents.for_each_group([&](const EventGroup& group) {
        const EventAttributes& attributes = group.leader().attributes;
        if (attributes.inherit && (child.pid == parent.pid || !attributes.inherit_thread)) {
            inherit(group, context);
        } else {
            inherits_all = false;
        }
    });
    if (inherits_all) {
        if (parents.clone_number == 0) {
            parents.clone_number = ++last_clone_number_;
        }
        context->clone_number = parents.clone_number;
    }
    write_side_band(cpu, record::Fork{.child_pid = child.pid, .child_tid = child.tid});
    u64 copies = 0;
    context->for_each_event([&](const PerfEvent& /*copy*/) { ++copies; });
    cpu.run(Routine::perf_inherit, copies);
}

void PerfCore::renamed(CpuServices& cpu, TaskId /*task*/, const std::string& name) {
    write_side_band(cpu, record::Comm{.name = name});
}

void PerfCore::executed(CpuServices& cpu, TaskId task, const std::string& command) {
    profiler().code().executed(cpu.processor().index(), task);
    if (const u32 old_tid = sampler_.task(cpu).tid; old_tid != task.tid) {
        tasks_[task.tid] = tasks_[old_tid];
        tasks_.erase(old_tid);
        sampler_.set_task(cpu, task);
    }
    EventContext& context = *events_on(cpu).task_context();
    std::vector<PerfEvent*> waiting;
    context.for_each_event([&](PerfEvent& event) {
        if (std::exchange(event.attributes.enable_on_exec, false) && !event.enabled) {
            waiting.push_back(&event);
        }
    });
    if (!waiting.empty()) {
        context.clone_number = 0;
        change_in(&cpu, context, waiting, [](PerfEvent& event) { return event.enabled = true; });
    }
    write_side_band(cpu, record::Comm{.name = command, .exec = true});
}

void PerfCore::mapped_code(CpuServices& cpu, TaskId /*task*/, const CodeMapping& mapping) {
    profiler().code().mapped_code(cpu.processor().index(), mapping);
    write_side_band(cpu, record::Mmap{.start = mapping.start,
                                      .length = mapping.length,
                                      .file_offset = mapping.file_offset,
                                      .path = mapping.path});
}

Interrupted PerfCore::in_kernel(Routine routine) {
    return {profiler().code().table().routine(static_cast<FunctionId>(routine)).start, Level::kernel};
}

void PerfCore::switched_in(CpuServices& cpu, TaskId task) {
    const unsigned index = cpu.processor().index();
    if (idle_[index]) {
        idle_[index] = false;
        software_.count_occurrence(cpu, SoftwareEvent::context_switches, in_kernel(Routine::context_switch));
    }
    sampler_.set_task(cpu, task);
    profiler().code().switched_in(index, task);
    TaskState& state = tasks_[task.tid];
    if (events_on(cpu).task_context() != state.context) {
        events_on(cpu).hold(state.context);
        if (!stopped_) {
            events_on(cpu).start(cpu, *state.context);
        }
        if (state.context->counting) {
            cpu.run(Routine::perf_switch);
        }
    }
    if (std::exchange(state.last_cpu, index).value_or(index) != index) {
        software_.count_occurrence(cpu, SoftwareEvent::cpu_migrations, in_kernel(Routine::context_switch));
    }
}

void PerfCore::switched_out(CpuServices& cpu, TaskId task, std::optional<TaskId> next) {
    // Two tasks with copies of the same events swap their contexts, so that the events can stay on the PMU.
    const auto can_swap = [&] {
        const u64 number = events_on(cpu).task_context()->clone_number;
        return next && number != 0 && tasks_[next->tid].context->clone_number == number;
    };
    if (events_on(cpu).task_context()->counting && !can_swap()) {
        cpu.run(Routine::perf_switch);
    }
    software_.count_occurrence(cpu, SoftwareEvent::context_switches, in_kernel(Routine::context_switch));
    if (can_swap()) {
        std::swap(tasks_[task.tid].context, tasks_[next->tid].context);
    } else {
        events_on(cpu).stop(cpu, *events_on(cpu).task_context());
        events_on(cpu).release();
    }
    sampler_.set_task(cpu, {});
    profiler().code().switched_out(cpu.processor().index());
}

void PerfCore::went_idle(CpuServices& cpu) {
    idle_[cpu.processor().index()] = true;
}

void PerfCore::page_faulted(CpuServices& cpu, TaskId /*task*/, u64 address, Level level) {
    const Interrupted where = level == Level::user ? cpu.interrupted() : in_kernel(Routine::copy_kilobyte);
    software_.count_occurrence(cpu, SoftwareEvent::page_faults, where, address);
    software_.count_occurrence(cpu, SoftwareEvent::minor_faults, where, address);
}

void PerfCore::exited(CpuServices& cpu, TaskId task, TaskId parent) {
    const std::shared_ptr<EventContext> context = events_on(cpu).task_context();
    events_on(cpu).stop(cpu, *context);
    write_side_band(cpu, record::Exit{.parent_pid = parent.pid, .parent_tid = parent.tid});
    events_on(cpu).release();
    // A thread that has executed a program may have taken the id already.
    if (tasks_[task.tid].context == context) {
        tasks_.erase(task.tid);
    }

    std::vector<PerfEvent*> events;
    context->for_each_event([&](PerfEvent& event) { events.push_back(&event); });
    context->lists = {};
    for (PerfEvent* event : events) {
        EventTracer(cpu, *event).close();
        event->group->context.reset();
        EventOutput* output = event->output;
        if (PerfEvent* original = event->original) {
            original->exited_copies.add(event->own_reading());
            std::erase_if(original->copies, [&](const auto& copy) { return copy.get() == event; });
        }
        output->task_ended();
    }
    software_.count_occurrence(cpu, SoftwareEvent::context_switches, in_kernel(Routine::context_switch));
    sampler_.set_task(cpu, {});
    profiler().code().exited(cpu.processor().index());
}

}  // namespace pmusim
