#pragma once

#include <array>
#include <vector>

#include "base/clock.hpp"
#include "base/register_table.hpp"
#include "interrupts/gic_registers.hpp"

namespace pmusim {

struct GicSettings {
    unsigned version = 1;
    unsigned cpus = 1;
    /// The number of shared interrupts must be a multiple of 32. Their IDs start at 32.
    unsigned shared_interrupts = 128;
    unsigned priority_bits = 5;
    /// A CPU's IRQ line rises this long after an interrupt qualifies to be signalled. It falls without delay.
    Picoseconds latency = 0;

    /// Returns the mask of the priority bits that are implemented.
    constexpr u8 priority_mask() const { return static_cast<u8>(~low_mask(8 - priority_bits)); }
};

/// As in GICC_IAR, the spurious ID stands for no interrupt. The struct fits in a host register, because it is
/// returned for every CPU at each change of a line.
struct PendingInterrupt {
    u16 id = gic::spurious_id;
    /// For an SGI, this is the CPU that sent it.
    u8 source = 0;
    u8 priority = 0;

    explicit operator bool() const { return id != gic::spurious_id; }
};

/// Holds the state of every interrupt, and declares the distributor's registers. IDs below 32 are banked,
/// with a copy for each CPU.
class GicDistributor {
public:
    explicit GicDistributor(const GicSettings& settings, DeviceLog log = {});

    const DeviceLog& log() const { return log_; }
    /// Returns the distributor's registers. Their handlers take the initiator of an access as a CPU's index.
    std::vector<Register> registers();

    unsigned id_count() const;
    void set_input(unsigned cpu, unsigned id, bool level);
    /// Returns the interrupt that the distributor forwards to `cpu`. The lowest ID wins a tie of priorities.
    PendingInterrupt highest_priority_pending(unsigned cpu) const;
    void activate(unsigned cpu, const PendingInterrupt& interrupt);
    void deactivate(unsigned cpu, unsigned id);

private:
    static constexpr unsigned ids_per_word = 32;

    /// A word holds the state of 32 interrupts, with a bit or an element for each.
    struct Word {
        u32 enabled = 0;
        u32 edge_triggered = 0;
        u32 input = 0;
        /// An edge or software has made these pending, and they stay so whatever the input does.
        u32 latched = 0;
        u32 active = 0;
        std::array<u8, ids_per_word> priority{};
        std::array<u8, ids_per_word> targets{};

        u32 pending() const { return latched | (input & ~edge_triggered); }
        u32 forwardable() const { return pending() & enabled & ~active; }
    };

    /// For each SGI, this has the mask of the CPUs whose request is pending.
    using SgiSources = std::array<u8, gic::first_ppi>;

    unsigned word_count() const { return 1 + settings_.shared_interrupts / ids_per_word; }
    u8 all_cpus() const { return static_cast<u8>(low_mask(settings_.cpus)); }
    /// Returns where `words_` keeps word `index` as `cpu` sees it.
    unsigned slot_of(unsigned cpu, unsigned index) const {
        return index == 0 ? cpu : settings_.cpus + index - 1;
    }
    Word& word(const RegisterAccess& access) { return words_[slot_of(access.initiator, access.index)]; }
    Word& word_of(unsigned cpu, unsigned id) { return words_[slot_of(cpu, id / ids_per_word)]; }

    std::vector<Register> bit_registers();
    std::vector<Register> byte_registers();
    /// Returns the mask of the interrupts that exist in word `index`.
    u32 implemented(unsigned index) const;
    /// Applies `change` to word `index` as `cpu` sees it, and logs the interrupts whose pending state
    /// changes.
    template <typename Change>
    void change_pending(unsigned cpu, unsigned index, Change change);
    void log_pending(unsigned cpu, unsigned index, u32 changed) const;
    void set_pending(const RegisterAccess& access);
    void clear_pending(const RegisterAccess& access);
    u32 read_configuration(const RegisterAccess& access);
    void write_configuration(const RegisterAccess& access);
    void send_sgi(unsigned sender, u32 sgir);
    void set_sgi_sources(unsigned cpu, unsigned id, u8 sources);

    GicSettings settings_;
    DeviceLog log_;
    u32 control_ = 0;
    /// Each CPU's private word comes first, and then the shared words follow.
    std::vector<Word> words_;
    std::vector<SgiSources> sgi_sources_;
};

}  // namespace pmusim
