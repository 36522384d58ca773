#include "kernel/process/process_model.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "kernel/process/arm32/arm32_abi.hpp"
#include "kernel/process/arm64/arm64_abi.hpp"
#include "kernel/process/calls/call.hpp"
#include "kernel/process/faults.hpp"
#include "kernel/process/loader.hpp"
#include "kernel/process/mips/mips_abi.hpp"
#include "kernel/process/signals/delivery.hpp"
#include "kernel/process/timers.hpp"

namespace pmusim {
namespace process {
namespace {

constexpr u16 first_address_space_id = 1;

std::unique_ptr<const Abi> make_abi(const ProcessSettings& settings, const Command& command) {
    const std::string& set = settings.instruction_set;
    const auto has = [&](std::string_view feature) {
        return std::ranges::count(settings.features, feature) != 0;
    };
    if (set == "arm32") {
        return make_arm32_abi(has("neon"));
    }
    if (set == "arm64") {
        return make_arm64_abi();
    }
    if (set == "mips32" || set == "mips64") {
        return make_mips_abi({.is_64_bit = set == "mips64",
                              .byte_order = ElfFile(command.path).byte_order(),
                              .has_fpu = has("fpu"),
                              .cavium = has("cavium")});
    }
    throw Error("pmusim cannot run Linux programs on {} cores; it knows arm32, arm64, mips32 and mips64",
                set);
}

mode_t host_umask() {
    const mode_t mask = umask(0);
    umask(mask);
    return mask;
}

/// Runs a step of the kernel, and kills the task if RAM runs out during it.
template <typename Step>
void kill_if_out_of_memory(const Context& context, Step step) {
    bool out_of_memory = false;
    try {
        step();
    } catch (const OutOfMemory&) {
        // Killing takes simulated time, which must not pass inside a catch block: the cores' threads share
        // the host's record of the exception being handled.
        out_of_memory = true;
    }
    if (!out_of_memory) {
        return;
    }
    constexpr unsigned mebibyte_shift = 20;
    context.kill(SIGKILL, fmt::format("out of memory: it has filled the board's {} MiB of RAM",
                                      context.system.frames.memory().size() >> mebibyte_shift));
}

class LinuxProcesses final : public ProcessModel {
public:
    LinuxProcesses(const ProcessSettings& settings, const Command& command, PhysicalMemory& memory,
                   TaskObserver& observer)
        : system_(settings, make_abi(settings, command), memory, observer),
          process_(first_task.pid, system_.frames, system_.abi->data_model().word_size,
                   first_address_space_id,
                   [this](u64 start, u64 end) {
                       system_.scheduler.flush_translations(first_address_space_id, start, end);
                   }),
          task_(process_, first_task.tid) {
        process_.tasks.push_back(&task_);
        std::error_code folder_is_gone;
        process_.working_folder = std::filesystem::current_path(folder_is_gone);
        process_.umask = host_umask();
        load_program(system_, task_, command);
    }

    void handle_trap(CpuServices& cpu, const Trap& trap) override {
        const Context context{system_, cpu, *system_.scheduler.current(cpu)};
        kill_if_out_of_memory(context, [&] {
            if (trap.kind == TrapKind::system_call) {
                begin_system_call(context);
            } else {
                handle_fault(context, trap);
            }
        });
    }

    void tick(CpuServices& cpu, Level interrupted) override {
        if (Task* task = system_.scheduler.current(cpu)) {
            ++(interrupted == Level::user ? task->time.user_ticks : task->time.kernel_ticks);
            expire_cpu_timers({system_, cpu, *task});
        }
    }

    bool return_to_user(CpuServices& cpu) override {
        if (cpu.processor().index() == task_.cpu && !started_) {
            start_command(cpu);
        }
        while (!process_.exit_status) {
            Task* task = system_.scheduler.current(cpu);
            if (task == nullptr) {
                find_work(cpu);
                continue;
            }
            const Context context{system_, cpu, *task};
            bool ready = false;
            kill_if_out_of_memory(context, [&] { ready = !do_pending_work(context); });
            if (ready) {
                return true;
            }
        }
        return false;
    }

    std::optional<int> exit_status() const override { return process_.exit_status; }

private:
    void start_command(CpuServices& cpu) {
        started_ = true;
        system_.scheduler.switch_in(cpu, task_);
        system_.observer.executed(cpu, task_.id, task_.name);
        Context{system_, cpu, task_}.announce_code(0, never);
        cpu.processor().count(Event::context_id_writes);
        cpu.run(Routine::exec);
    }

    void find_work(CpuServices& cpu) {
        if (system_.scheduler.switch_to_next(cpu)) {
            return;
        }
        if (task_.state == TaskState::sleeping && !has_running_timer(process_) &&
            cpu.processor().index() == task_.cpu) {
            throw Error("{} waits for ever in {} at {}: no timer is set and no other task can wake it",
                        task_.name, system_.abi->find_call(task_.blocked_call->request.number)->name,
                        describe_call(system_, process_, task_.registers));
        }
        cpu.idle();
    }

    /// Does one thing that must come before the task's next instruction. Returns false if there is none.
    bool do_pending_work(const Context& context) {
        Task& task = context.task;
        if (task.state == TaskState::sleeping) {
            system_.scheduler.switch_out(context.cpu);
        } else if (task.blocked_call) {
            resume_system_call(context);
        } else if (const std::optional<int> signal = next_signal(task)) {
            deliver_signal(context, *signal);
        } else if (task.saved_mask) {
            task.blocked_signals = *std::exchange(task.saved_mask, std::nullopt);
        } else {
            return false;
        }
        return true;
    }

    System system_;
    Process process_;
    Task task_;
    bool started_ = false;
};

}  // namespace
}  // namespace process

std::unique_ptr<ProcessModel> make_process_model(const ProcessSettings& settings, const Command& command,
                                                 PhysicalMemory& memory, TaskObserver& observer) {
    return std::make_unique<process::LinuxProcesses>(settings, command, memory, observer);
}

}  // namespace pmusim
