#include "kernel/time/tick.hpp"

namespace pmusim {

void Tick::start(CpuServices& cpu) {
    if (!timer_) {
        arm(cpu, cpu.clock());
    }
}

bool Tick::stop(CpuServices& cpu) {
    if (!timer_) {
        return false;
    }
    cpu.cancel_timer(*timer_);
    timer_.reset();
    return true;
}

void Tick::arm(CpuServices& cpu, Nanoseconds now) {
    const Nanoseconds period = settings_.period();
    const Nanoseconds deadline = (now / period + 1) * period + random_.below(settings_.jitter + 1);
    timer_ = cpu.start_timer(deadline, [this](CpuServices& expiring) { expire(expiring); });
}

void Tick::expire(CpuServices& cpu) {
    const Nanoseconds now = cpu.clock();
    const bool dropped = random_.happens(settings_.drop_probability);
    journal_.write(cpu.processor().now(), record::Tick{cpu.processor().index(), now, dropped});
    if (!dropped) {
        work_(cpu);
    }
    arm(cpu, now);
}

}  // namespace pmusim
