#include "cores/isa/arm64/privileged/mmu.hpp"

#include "cores/isa/arm64/privileged/fields.hpp"

namespace pmusim::arm64 {
namespace {

constexpr unsigned descriptor_bytes = 8;
constexpr unsigned descriptor_shift = 3;
constexpr unsigned last_level = 3;
constexpr unsigned small_granule_shift = 12;
constexpr unsigned large_granule_shift = 16;
/// A block may be no larger than 1 GiB.
constexpr unsigned largest_block_shift = 30;
constexpr unsigned least_address_bits = 25;
constexpr unsigned most_address_bits = 48;
constexpr unsigned upper_half_bit = 55;
/// TCR_EL1.IPS indexes these physical address sizes. A Cortex-A53 supports none above the last.
constexpr std::array<unsigned, 3> output_bits = {32, 36, 40};

namespace descriptor {

constexpr u64 valid = bit(0);
/// If this bit is clear, the descriptor maps a block.
constexpr u64 table_or_page = bit(1);
constexpr Field attr_index{4, 2};
constexpr u64 open_to_el0 = bit(6);
constexpr u64 read_only = bit(7);
constexpr Field sh{9, 8};
constexpr u64 af = bit(10);
constexpr u64 ng = bit(11);
constexpr Field address{47, 12};
constexpr u64 pxn = bit(53);
constexpr u64 uxn = bit(54);
constexpr u64 pxn_table = bit(59);
constexpr u64 uxn_table = bit(60);
constexpr u64 closed_to_el0_table = bit(61);
constexpr u64 read_only_table = bit(62);

}  // namespace descriptor

namespace par {

constexpr u64 f = bit(0);
constexpr Field fst{6, 1};
constexpr Field sh{8, 7};
constexpr u64 res1 = bit(11);
constexpr Field attr{63, 56};

}  // namespace par

Walk fault(esr::FaultStatus status, unsigned level) {
    return {.fault_status = status + level};
}

}  // namespace

u16 Mmu::fit_address_space_id(u64 asid) const {
    return asid & low_mask(tcr::as.of(registers_[TCR_EL1]) != 0 ? 16 : 8);
}

u16 Mmu::address_space_id() const {
    return fit_address_space_id(
        ttbr::asid.of(registers_[tcr::a1.of(registers_[TCR_EL1]) != 0 ? TTBR1_EL1 : TTBR0_EL1]));
}

std::optional<Mmu::AddressRange> Mmu::range_of(u64 address) const {
    struct Half {
        Register base;
        Field size;
        Field disabled;
        Field granule;
        u64 large_granule;
    };
    static constexpr std::array halves = {Half{TTBR0_EL1, tcr::t0sz, tcr::epd0, tcr::tg0, 0b01},
                                          Half{TTBR1_EL1, tcr::t1sz, tcr::epd1, tcr::tg1, 0b11}};
    const bool is_upper = test_bit(address, upper_half_bit);
    const Half& half = halves[is_upper ? 1 : 0];
    const u64 control = registers_[TCR_EL1];
    const unsigned address_bits =
        std::clamp<unsigned>(64 - half.size.of(control), least_address_bits, most_address_bits);
    if (half.disabled.of(control) != 0 || (is_upper ? ~address : address) >> address_bits != 0) {
        return std::nullopt;
    }
    return AddressRange{
        registers_[half.base] & ttbr::baddr.mask(), address_bits,
        half.granule.of(control) == half.large_granule ? large_granule_shift : small_granule_shift};
}

bool Mmu::fits_output(u64 physical_address) const {
    const std::size_t size = std::min<u64>(tcr::ips.of(registers_[TCR_EL1]), output_bits.size() - 1);
    return physical_address >> output_bits[size] == 0;
}

bool Mmu::permits(u64 leaf, u64 tables, Access access, Level level) const {
    using namespace descriptor;
    const bool is_open = (leaf & open_to_el0) != 0 && (tables & closed_to_el0_table) == 0;
    const bool is_writable = (leaf & read_only) == 0 && (tables & read_only_table) == 0;
    const bool may_read = level == Level::kernel || is_open;
    if (access != Access::execute) {
        return may_read && (access == Access::read || is_writable);
    }
    if ((registers_[SCTLR_EL1] & sctlr::wxn) != 0 && may_read && is_writable) {
        return false;
    }
    if (level == Level::user) {
        return (leaf & uxn) == 0 && (tables & uxn_table) == 0;
    }
    return (leaf & pxn) == 0 && (tables & pxn_table) == 0 && !(is_open && is_writable);
}

Walk Mmu::walk(u64 address, Access access, Level level) const {
    if ((registers_[SCTLR_EL1] & sctlr::m) == 0) {
        return address >> output_bits.back() == 0
                   ? Walk{Mapping{.physical_page = page_of(address), .is_flat = true}}
                   : fault(esr::address_size, 0);
    }
    const std::optional<AddressRange> range = range_of(address);
    if (!range) {
        return fault(esr::translation, 0);
    }
    if (!fits_output(range->table)) {
        return fault(esr::address_size, 0);
    }
    const unsigned index_bits = range->granule_shift - descriptor_shift;
    const u64 input = address & low_mask(range->address_bits);
    u64 table = range->table;
    u64 tables = 0;
    for (unsigned depth = last_level - (range->address_bits - range->granule_shift - 1) / index_bits;;
         ++depth) {
        const unsigned shift = range->granule_shift + (last_level - depth) * index_bits;
        const u64 place = table + ((input >> shift) & low_mask(index_bits)) * descriptor_bytes;
        const std::optional<u64> entry = memory_.read_physical(place, descriptor_bytes);
        if (!entry) {
            return fault(esr::external_abort_on_walk, depth);
        }
        const bool is_block = (*entry & descriptor::table_or_page) == 0;
        if ((*entry & descriptor::valid) == 0 ||
            (is_block && (depth == last_level || shift > largest_block_shift))) {
            return fault(esr::translation, depth);
        }
        const u64 output =
            align_down(*entry & descriptor::address.mask(), bit(is_block ? shift : range->granule_shift));
        if (!fits_output(output)) {
            return fault(esr::address_size, depth);
        }
        if (!is_block && depth != last_level) {
            table = output;
            tables |= *entry;
            continue;
        }
        if ((*entry & descriptor::af) == 0) {
            return fault(esr::access_flag, depth);
        }
        if (!permits(*entry, tables, access, level)) {
            return fault(esr::permission, depth);
        }
        return {Mapping{.physical_page = output + page_of(input & low_mask(shift)),
                        .descriptor = place,
                        .size_shift = static_cast<u8>(shift),
                        .is_global = (*entry & descriptor::ng) == 0}};
    }
}

u64 Mmu::par_of(u64 address, Access access, Level level) const {
    const Walk result = walk(address, access, level);
    if (!result.mapping) {
        return par::res1 | par::fst.with(result.fault_status) | par::f;
    }
    // With the MMU off, data is Device memory, which is outer shareable.
    constexpr u64 outer_shareable = 0b10;
    if (result.mapping->is_flat) {
        return par::res1 | result.mapping->physical_page | par::sh.with(outer_shareable);
    }
    const u64 leaf = memory_.read_physical(result.mapping->descriptor, descriptor_bytes).value();
    return par::res1 | result.mapping->physical_page | par::sh.with(descriptor::sh.of(leaf)) |
           par::attr.with(registers_[MAIR_EL1] >> (8 * descriptor::attr_index.of(leaf)));
}

}  // namespace pmusim::arm64
