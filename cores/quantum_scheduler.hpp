#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "base/clock.hpp"

namespace pmusim {

class SliceRunner;

/// This class decides how the cores of a board share the host. While several are busy they take turns, in the
/// order of their indices, and in a turn a core runs ahead by about one quantum. Quanta end at fixed
/// multiples of their length, so a run has only one possible order.
class QuantumScheduler {
public:
    explicit QuantumScheduler(Picoseconds quantum) : quantum_(quantum) {}

    void core_wakes() { ++busy_cores_; }
    void core_sleeps() { --busy_cores_; }

    /// Returns the end of the quantum that `now` is in, or `never` if only one core is busy.
    Picoseconds end_of_quantum(Picoseconds now) const {
        if (busy_cores_ <= 1) {
            return never;
        }
        const Picoseconds soonest = after(now, short_quantum);
        Picoseconds end = line_is_up_ ? soonest : after(now, quantum_);
        for (const Picoseconds overflow : overflows_) {
            if (overflow > now - std::min(now, short_quantum)) {
                end = std::min(end, std::max(overflow, soonest));
            }
        }
        return end;
    }

    // Where the cores share one PMU interrupt line, each would see it a quantum late, and samples would be
    // lost. So quanta are short while the line is up, and they end at an overflow whose time is known in
    // advance.
    void share_pmu_line(unsigned cores) { overflows_.assign(cores, never); }
    bool shares_pmu_line() const { return !overflows_.empty(); }
    void set_pmu_line(bool up) { line_is_up_ = up; }
    void expect_overflow(unsigned core, Picoseconds time) { overflows_[core] = time; }

    /// Returns the cores that have ended a turn in guest code and wait for the next.
    std::vector<SliceRunner*>& waiting_cores() { return waiting_; }
    bool all_busy_cores_wait() const { return waiting_.size() == busy_cores_; }

    /// Returns whether another core has had a turn since this one's last.
    bool begin_turn(unsigned core) { return std::exchange(running_core_, core) != core; }

private:
    static constexpr Picoseconds short_quantum = 500 * picoseconds_per_nanosecond;

    static Picoseconds after(Picoseconds now, Picoseconds grid) { return (now / grid + 1) * grid; }

    Picoseconds quantum_;
    unsigned busy_cores_ = 0;
    unsigned running_core_ = 0;
    std::vector<SliceRunner*> waiting_;
    std::vector<Picoseconds> overflows_;
    bool line_is_up_ = false;
};

}  // namespace pmusim
