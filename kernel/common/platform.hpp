#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/system_registers.hpp"

namespace pmusim {

/// What the kernel is told about the board, as a device tree would tell it. It sees no other wiring.
struct Platform {
    struct Gic {
        u64 distributor = 0;
        u64 cpu_interface = 0;
    };

    struct Device {
        u64 address = 0;
        u32 interrupt = 0;
    };

    struct Controller {
        enum class Kind : u8 { gic, omap_intc, mips_cp0 };

        Kind kind = Kind::gic;
        Gic gic;
        u64 intc_address = 0;
        /// By which several MIPS cores interrupt each other.
        std::optional<Device> mailbox;
    };

    struct Timer {
        enum class Kind : u8 { private_timer, omap_gp, generic, mips_cp0 };

        Kind kind = Kind::private_timer;
        u64 address = 0;
        u32 interrupt = 0;
        u64 hz = 0;
    };

    struct Counter {
        /// If the count is not at `address`.
        std::optional<SystemRegister> system_register;
        u64 address = 0;
        u64 hz = 0;
        /// Without one, an old kernel times perf's events in jiffies.
        bool has_sched_clock = true;
    };

    /// The way of one core's PMU interrupt through its cross-trigger interface.
    struct CtiRoute {
        u64 address = 0;
        u32 trigger_in = 0;
        u32 channel = 0;
        u32 trigger_out = 0;
    };

    /// What becomes of a code that is not in the PMU's table.
    enum class UnlistedEvents : u8 {
        /// The chip lacks it, so it counts nothing.
        absent,
        /// Linux's driver refuses it.
        refused,
        /// The table is not complete, so the chip may have it.
        not_modelled
    };

    struct Pmu {
        std::string name;
        /// One for each CPU. With none, the PMU can count but not sample.
        std::vector<u32> interrupts;
        /// One for each CPU, or none.
        std::vector<CtiRoute> cti_routes;
        /// What each code counts.
        std::map<u32, EventSet> modelled_events;
        /// Programs may use its registers themselves.
        bool user_access = false;
        /// The chip counts these and the model does not, so they are refused rather than left at zero.
        std::set<u32> unmodelled_events;
        UnlistedEvents unlisted_events = UnlistedEvents::absent;
        /// If this is set, the driver leaves the other CPUs' PMUs alone.
        std::optional<unsigned> only_cpu;
    };

    /// One line that all PMUs raise, though each CPU can read only its own.
    struct SharedLine {
        unsigned first_cpu = 0;
        /// A CPU that finds no overflow aims the line at the next.
        bool rotate_affinity = false;
    };

    u64 kernel_text = 0;
    Controller controller;
    Timer timer;
    Counter clock_source;
    Pmu pmu;
    std::optional<SharedLine> shared_pmu_line;
    std::optional<Device> periodic_device;
};

}  // namespace pmusim
