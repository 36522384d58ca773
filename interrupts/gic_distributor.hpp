#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/clock.hpp"
#include "base/register_table.hpp"
#include "interrupts/gic_registers.hpp"

namespace pmusim {

struct GicSettings {
    unsigned version = 1;
    unsigned cpus = 1;
    /// A multiple of 32. Their IDs start at 32.
    unsigned shared_interrupts = 128;
    unsigned priority_bits = 5;
    /// From a request to the rise of a CPU's line. The line falls at once.
    Picoseconds latency = 0;

    /// The bits of a priority that exist.
    constexpr u8 priority_mask() const { return static_cast<u8>(~low_mask(8 - priority_bits)); }
};

struct PendingInterrupt {
    unsigned id = 0;
    unsigned source = 0;  // the CPU that sent an SGI
    u8 priority = 0;
};

/// The state of every interrupt, and the distributor's registers. IDs below 32 have a copy for each CPU.
class GicDistributor {
public:
    explicit GicDistributor(const GicSettings& settings);

    /// The initiator of an access is a CPU's index.
    std::vector<Register> registers();

    unsigned id_count() const;
    void set_input(unsigned cpu, unsigned id, bool level);
    /// The most urgent interrupt that is forwarded to `cpu`; the lowest ID wins a tie.
    std::optional<PendingInterrupt> most_urgent(unsigned cpu) const;
    void activate(unsigned cpu, const PendingInterrupt& interrupt);
    void deactivate(unsigned cpu, unsigned id);

private:
    static constexpr unsigned ids_per_word = 32;

    /// 32 interrupts, a bit or an element for each.
    struct Word {
        u32 enabled = 0;
        u32 edge_triggered = 0;
        u32 input = 0;
        u32 latched = 0;  // pending whatever the input does: after an edge, or at software's request
        u32 active = 0;
        std::array<u8, ids_per_word> priority{};
        std::array<u8, ids_per_word> targets{};

        u32 pending() const { return latched | (input & ~edge_triggered); }
        u32 waiting() const { return pending() & enabled & ~active; }
    };

    /// For each SGI, the CPUs whose request is pending.
    using SgiSources = std::array<u8, gic::first_ppi>;

    unsigned word_count() const { return 1 + settings_.shared_interrupts / ids_per_word; }
    u8 all_cpus() const { return static_cast<u8>(low_mask(settings_.cpus)); }
    unsigned place_of(unsigned cpu, unsigned index) const {
        return index == 0 ? cpu : settings_.cpus + index - 1;
    }
    Word& word(const RegisterAccess& access) { return words_[place_of(access.initiator, access.index)]; }
    Word& word_of(unsigned cpu, unsigned id) { return words_[place_of(cpu, id / ids_per_word)]; }

    std::vector<Register> bit_registers();
    std::vector<Register> byte_registers();
    u32 implemented(unsigned index) const;
    u32 read_configuration(const RegisterAccess& access);
    void write_configuration(const RegisterAccess& access);
    void send_sgi(unsigned sender, u32 request);
    void set_sgi_sources(unsigned cpu, unsigned id, u8 sources);

    GicSettings settings_;
    u32 control_ = 0;
    /// Each CPU's private word, and then the shared ones.
    std::vector<Word> words_;
    std::vector<SgiSources> sgi_sources_;
};

}  // namespace pmusim
