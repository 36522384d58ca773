#pragma once

#include <deque>
#include <vector>

#include "kernel/common/cpu_services.hpp"

namespace pmusim {

/// A CPU can reach only its own PMU, so it sends another CPU an IPI to have work done there.
class CrossCalls {
public:
    using Work = std::function<void(CpuServices&)>;

    explicit CrossCalls(unsigned cpu_count) : cpus_(cpu_count) {}

    /// Returns when `target` has done the work, or at once if it has halted. Models Linux's
    /// `smp_call_function_single`.
    void call(CpuServices& cpu, unsigned target, const Work& work) {
        if (target == cpu.processor().index()) {
            work(cpu);
            return;
        }
        if (cpus_[target].halted) {
            return;
        }
        Request request{work};
        cpus_[target].requests.push_back(&request);
        cpu.send_ipi(target);
        while (!request.done) {
            // The target may be waiting for this CPU in turn.
            serve(cpu);
            cpu.run(Routine::perf_schedule);
            cpu.processor().interrupt_pending();
        }
    }

    /// Does the work that other CPUs have asked of this one. Models Linux's
    /// `generic_smp_call_function_single_interrupt`.
    void serve(CpuServices& cpu) {
        std::deque<Request*>& requests = cpus_[cpu.processor().index()].requests;
        while (!requests.empty()) {
            Request& request = *requests.front();
            requests.pop_front();
            request.work(cpu);
            request.done = true;
        }
    }

    /// Does the pending work, and makes later calls to this CPU return at once. Models Linux's
    /// `smpcfd_dying_cpu`.
    void halt(CpuServices& cpu) {
        serve(cpu);
        cpus_[cpu.processor().index()].halted = true;
    }

    /// Undoes halt(), for a CPU that goes on running tasks. Linux has no counterpart.
    void resume(CpuServices& cpu) { cpus_[cpu.processor().index()].halted = false; }

private:
    struct Request {
        const Work& work;
        bool done = false;
    };

    struct CpuState {
        std::deque<Request*> requests;
        bool halted = false;
    };

    std::vector<CpuState> cpus_;
};

}  // namespace pmusim
