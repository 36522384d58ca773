#include "interrupts/gic_distributor.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"

namespace pmusim {
namespace {

using namespace gic;
using Request = const RegisterAccess&;

constexpr u32 sgi_bits = low_mask(first_ppi);
constexpr unsigned ids_per_configuration = 16;
constexpr unsigned fewest_priority_bits = 4;
constexpr unsigned most_shared_interrupts = 992;

void check(const GicSettings& settings) {
    if (settings.version != 1 && settings.version != 2) {
        throw Error("the GIC's version must be 1 or 2, not {}", settings.version);
    }
    if (settings.cpus == 0 || settings.cpus > max_cpus) {
        throw Error("a GIC serves 1 to {} CPUs, not {}", max_cpus, settings.cpus);
    }
    if (settings.shared_interrupts % first_spi != 0 || settings.shared_interrupts > most_shared_interrupts) {
        throw Error("a GIC's shared interrupts must be a multiple of {} up to {}, not {}", first_spi,
                    most_shared_interrupts, settings.shared_interrupts);
    }
    if (settings.priority_bits < fewest_priority_bits || settings.priority_bits > 8) {
        throw Error("a GIC has {} to 8 priority bits, not {}", fewest_priority_bits, settings.priority_bits);
    }
}

/// The bits of a pending register that software may write. SGIs have registers of their own.
u32 without_sgis(Request request) {
    return request.index == 0 ? request.value & ~sgi_bits : request.value;
}

/// An array with a byte for each of `ids` interrupts, from `get(cpu, id)` and `set(cpu, id, byte)`.
template <typename Get, typename Set>
Register byte_array(std::string_view name, u32 offset, unsigned ids, Get get, Set set) {
    const auto read = [get](Request request) {
        u32 value = 0;
        for (unsigned lane = 0; lane < register_bytes; ++lane) {
            value |= u32{get(request.initiator, request.index * register_bytes + lane)} << (8 * lane);
        }
        return value;
    };
    const auto write = [set](Request request) {
        for (unsigned lane = 0; lane < register_bytes; ++lane) {
            if (test_bit(request.mask, 8 * lane)) {
                const auto byte = static_cast<u8>(request.value >> (8 * lane));
                set(request.initiator, request.index * register_bytes + lane, byte);
            }
        }
    };
    return {.name = name, .offset = offset, .count = ids / register_bytes, .read = read, .write = write};
}

}  // namespace

GicDistributor::GicDistributor(const GicSettings& settings) : settings_(settings) {
    check(settings);
    words_.resize(settings.cpus + word_count() - 1);
    sgi_sources_.resize(settings.cpus);
    for (unsigned cpu = 0; cpu < settings.cpus; ++cpu) {
        words_[cpu].enabled = sgi_bits;
        words_[cpu].edge_triggered = sgi_bits;
        words_[cpu].targets.fill(static_cast<u8>(bit(cpu)));
    }
}

unsigned GicDistributor::id_count() const {
    return std::min(word_count() * ids_per_word, id_limit);
}

u32 GicDistributor::implemented(unsigned index) const {
    return static_cast<u32>(low_mask(id_count() - index * ids_per_word));
}

std::vector<Register> GicDistributor::registers() {
    const u32 type = GICD_TYPER_IT_LINES.with(word_count() - 1) | GICD_TYPER_CPUS.with(settings_.cpus - 1);
    const u32 revision = GICD_PIDR2_ARCH_REV.with(settings_.version);
    // clang-format off
    std::vector<Register> rows = {
        {.name = "GICD_CTLR", .offset = GICD_CTLR, .writable = GICD_CTLR_ENABLE, .storage = &control_},
        {.name = "GICD_TYPER", .offset = GICD_TYPER, .reset = type},
        {.name = "GICD_ICFGR", .offset = GICD_ICFGR, .count = word_count() * ids_per_word / ids_per_configuration,
         .read = [this](Request request) { return read_configuration(request); },
         .write = [this](Request request) { write_configuration(request); }},
        {.name = "GICD_SGIR", .offset = GICD_SGIR,
         .write = [this](Request request) { send_sgi(request.initiator, request.value); }},
        {.name = "GICD_PIDR2", .offset = GICD_PIDR2, .reset = revision},
    };
    // clang-format on
    std::ranges::move(bit_registers(), std::back_inserter(rows));
    std::ranges::move(byte_registers(), std::back_inserter(rows));
    return rows;
}

std::vector<Register> GicDistributor::bit_registers() {
    const unsigned count = word_count();
    const auto enabled = [this](Request request) { return word(request).enabled; };
    const auto pending = [this](Request request) { return word(request).pending(); };
    const auto active = [this](Request request) { return word(request).active; };
    const u32 active_writable = settings_.version >= 2 ? whole_register : 0;
    // clang-format off
    std::vector<Register> rows = {
        {.name = "GICD_ISENABLER", .offset = GICD_ISENABLER, .count = count, .read = enabled,
         .write = [this](Request request) { word(request).enabled |= request.value & implemented(request.index); }},
        {.name = "GICD_ICENABLER", .offset = GICD_ICENABLER, .count = count, .read = enabled,
         .write = [this](Request request) { word(request).enabled &= ~without_sgis(request); }},
        {.name = "GICD_ISPENDR", .offset = GICD_ISPENDR, .count = count, .read = pending,
         .write = [this](Request request) {
             word(request).latched |= without_sgis(request) & implemented(request.index);
         }},
        {.name = "GICD_ICPENDR", .offset = GICD_ICPENDR, .count = count, .read = pending,
         .write = [this](Request request) { word(request).latched &= ~without_sgis(request); }},
        {.name = "GICD_ISACTIVER", .offset = GICD_ISACTIVER, .count = count, .writable = active_writable,
         .read = active,
         .write = [this](Request request) { word(request).active |= request.value & implemented(request.index); }},
    };
    if (settings_.version >= 2) {
        rows.push_back({.name = "GICD_ICACTIVER", .offset = GICD_ICACTIVER, .count = count, .read = active,
                        .write = [this](Request request) { word(request).active &= ~request.value; }});
    }
    // clang-format on
    return rows;
}

std::vector<Register> GicDistributor::byte_registers() {
    std::vector<Register> rows;
    rows.push_back(byte_array(
        "GICD_IPRIORITYR", GICD_IPRIORITYR, id_count(),
        [this](unsigned cpu, unsigned id) { return word_of(cpu, id).priority[id % ids_per_word]; },
        [this](unsigned cpu, unsigned id, u8 priority) {
            word_of(cpu, id).priority[id % ids_per_word] = priority & settings_.priority_mask();
        }));
    // With one CPU there is nothing to choose, and the targets are reserved.
    if (settings_.cpus > 1) {
        rows.push_back(byte_array(
            "GICD_ITARGETSR", GICD_ITARGETSR, id_count(),
            [this](unsigned cpu, unsigned id) { return word_of(cpu, id).targets[id % ids_per_word]; },
            [this](unsigned cpu, unsigned id, u8 targets) {
                if (id >= first_spi) {
                    word_of(cpu, id).targets[id % ids_per_word] = targets & all_cpus();
                }
            }));
    }
    if (settings_.version >= 2) {
        const auto sources = [this](unsigned cpu, unsigned id) { return sgi_sources_[cpu][id]; };
        const auto clear = [this](unsigned cpu, unsigned id, u8 cleared) {
            set_sgi_sources(cpu, id, sgi_sources_[cpu][id] & ~cleared);
        };
        const auto set = [this](unsigned cpu, unsigned id, u8 added) {
            set_sgi_sources(cpu, id, sgi_sources_[cpu][id] | (added & all_cpus()));
        };
        rows.push_back(byte_array("GICD_CPENDSGIR", GICD_CPENDSGIR, first_ppi, sources, clear));
        rows.push_back(byte_array("GICD_SPENDSGIR", GICD_SPENDSGIR, first_ppi, sources, set));
    }
    return rows;
}

u32 GicDistributor::read_configuration(const RegisterAccess& access) {
    const unsigned first = access.index * ids_per_configuration;
    const u32 edges = word_of(access.initiator, first).edge_triggered >> (first % ids_per_word);
    u32 value = 0;
    for_each_bit(edges & low_mask(ids_per_configuration), [&](unsigned n) { value |= bit(2 * n + 1); });
    return value;
}

void GicDistributor::write_configuration(const RegisterAccess& access) {
    const unsigned first = access.index * ids_per_configuration;
    if (first < first_ppi) {
        return;
    }
    const u32 value = access.merged_into(read_configuration(access));
    u32& edges = word_of(access.initiator, first).edge_triggered;
    for (unsigned n = 0; n < ids_per_configuration && first + n < id_count(); ++n) {
        const u32 own = bit((first + n) % ids_per_word);
        edges = test_bit(value, 2 * n + 1) ? edges | own : edges & ~own;
    }
}

void GicDistributor::send_sgi(unsigned sender, u32 request) {
    u64 targets = 0;
    switch (static_cast<SgiFilter>(GICD_SGIR_FILTER.of(request))) {
    case SgiFilter::listed:
        targets = GICD_SGIR_TARGETS.of(request);
        break;
    case SgiFilter::others:
        targets = ~bit(sender);
        break;
    case SgiFilter::self:
        targets = bit(sender);
        break;
    }
    const unsigned id = GICD_SGIR_ID.of(request);
    for_each_bit(targets & all_cpus(),
                 [&](unsigned cpu) { set_sgi_sources(cpu, id, sgi_sources_[cpu][id] | bit(sender)); });
}

void GicDistributor::set_sgi_sources(unsigned cpu, unsigned id, u8 sources) {
    sgi_sources_[cpu][id] = sources;
    u32& latched = words_[cpu].latched;
    latched = sources != 0 ? latched | bit(id) : latched & ~bit(id);
}

void GicDistributor::set_input(unsigned cpu, unsigned id, bool level) {
    Word& state = word_of(cpu, id);
    const u32 own = bit(id % ids_per_word);
    if (level) {
        state.latched |= own & ~state.input & state.edge_triggered;
        state.input |= own;
    } else {
        state.input &= ~own;
    }
}

std::optional<PendingInterrupt> GicDistributor::most_urgent(unsigned cpu) const {
    std::optional<PendingInterrupt> best;
    if ((control_ & GICD_CTLR_ENABLE) == 0) {
        return best;
    }
    for (unsigned index = 0; index < word_count(); ++index) {
        const Word& state = words_[place_of(cpu, index)];
        for_each_bit(state.waiting(), [&](unsigned n) {
            const bool targeted = settings_.cpus == 1 || test_bit(state.targets[n], cpu);
            if (targeted && (!best || state.priority[n] < best->priority)) {
                best = PendingInterrupt{.id = index * ids_per_word + n, .priority = state.priority[n]};
            }
        });
    }
    if (best && best->id < first_ppi) {
        best->source = std::countr_zero(sgi_sources_[cpu][best->id]);
    }
    return best;
}

void GicDistributor::activate(unsigned cpu, const PendingInterrupt& interrupt) {
    Word& state = word_of(cpu, interrupt.id);
    const u32 own = bit(interrupt.id % ids_per_word);
    state.active |= own;
    if (interrupt.id < first_ppi) {
        set_sgi_sources(cpu, interrupt.id, sgi_sources_[cpu][interrupt.id] & ~bit(interrupt.source));
    } else {
        state.latched &= ~own;
    }
}

void GicDistributor::deactivate(unsigned cpu, unsigned id) {
    if (id < id_count()) {
        word_of(cpu, id).active &= ~bit(id % ids_per_word);
    }
}

}  // namespace pmusim
