#include "cores/isa/arm32/privileged/short_descriptors.hpp"

namespace pmusim::arm32::privileged {
namespace {

using enum FaultStatus;

constexpr u32 descriptor_bytes = 4;
constexpr u32 first_table_bytes = 16 << 10;
constexpr u32 second_table_bytes = 1 << 10;
constexpr Field first_index{31, 20};
constexpr Field second_index{19, 12};

// This field gives the kind of a descriptor. A first-level descriptor of type 0b11 is reserved, and faults.
constexpr Field type{1, 0};
constexpr u32 invalid_type = 0b00;
constexpr u32 table_type = 0b01;
constexpr u32 section_type = 0b10;
constexpr u32 large_page_type = 0b01;
constexpr Field is_supersection{18, 18};
constexpr Field domain{8, 5};

/// A format says where one kind of descriptor keeps its attributes.
struct Format {
    u32 size;
    Field execute_never;
    Field low_permissions;
    Field read_only;
    Field not_global;
};

// clang-format off
//                            size               XN        AP[1:0]   AP[2]     nG
constexpr Format supersection{supersection_size, {4, 4},   {11, 10}, {15, 15}, {17, 17}};
constexpr Format section     {1 << 20,           {4, 4},   {11, 10}, {15, 15}, {17, 17}};
constexpr Format large_page  {64 << 10,          {15, 15}, {5, 4},   {9, 9},   {11, 11}};
constexpr Format small_page  {4 << 10,           {0, 0},   {5, 4},   {9, 9},   {11, 11}};
// clang-format on

enum class DomainAccess : u8 { none, client, reserved, manager };
/// These are the values of AP[1:0].
enum class Permission : u8 { none, privileged, user_reads, full };

bool permits(const Format& format, u32 descriptor, Access access, Level level) {
    if ((access == Access::execute && format.execute_never.of(descriptor) != 0) ||
        (access == Access::write && format.read_only.of(descriptor) != 0)) {
        return false;
    }
    Permission needed = Permission::privileged;
    if (level == Level::user) {
        needed = access == Access::write ? Permission::full : Permission::user_reads;
    }
    return static_cast<Permission>(format.low_permissions.of(descriptor)) >= needed;
}

FaultStatus check(const ControlRegisters& controls, const Format& format, u32 descriptor, u32 its_domain,
                  Access access, Level level) {
    const bool is_page = format.size < section.size;
    // With AFE, AP[0] is the access flag.
    if (SCTLR_AFE.of(controls.sctlr) != 0 && !test_bit(format.low_permissions.of(descriptor), 0)) {
        return is_page ? page_access_flag : section_access_flag;
    }
    const auto domain_access =
        static_cast<DomainAccess>(bits(controls.dacr, 2 * its_domain + 1, 2 * its_domain));
    if (domain_access == DomainAccess::manager) {
        return none;
    }
    if (domain_access != DomainAccess::client) {
        return is_page ? page_domain : section_domain;
    }
    if (!permits(format, descriptor, access, level)) {
        return is_page ? page_permission : section_permission;
    }
    return none;
}

}  // namespace

Translation walk_tables(const PrivilegedServices& memory, const ControlRegisters& controls, u32 address,
                        Access access, Level level) {
    if (SCTLR_M.of(controls.sctlr) == 0) {
        return {.physical_address = address};
    }
    // TTBR0 serves the addresses whose top N bits are zero, with a table that is smaller to match.
    const auto boundary = static_cast<int>(TTBCR_N.of(controls.ttbcr));
    const bool is_high = std::countl_zero(address) < boundary;
    if ((is_high ? TTBCR_PD1 : TTBCR_PD0).of(controls.ttbcr) != 0) {
        return {.fault = section_translation};
    }
    Translation walk;
    walk.descriptor = is_high ? align_down(controls.ttbr1, first_table_bytes)
                              : align_down(controls.ttbr0, first_table_bytes >> boundary);
    walk.descriptor += first_index.of(address) * descriptor_bytes;
    std::optional<u64> descriptor = memory.read_physical(walk.descriptor, descriptor_bytes);
    if (!descriptor) {
        return {.fault = first_level_abort};
    }

    const Format* format = nullptr;
    if (type.of(*descriptor) == section_type) {
        format = is_supersection.of(*descriptor) != 0 ? &supersection : &section;
        walk.domain = format == &section ? domain.of(*descriptor) : 0;
    } else if (type.of(*descriptor) == table_type) {
        walk.domain = domain.of(*descriptor);
        walk.descriptor =
            align_down(*descriptor, second_table_bytes) + second_index.of(address) * descriptor_bytes;
        descriptor = memory.read_physical(walk.descriptor, descriptor_bytes);
        if (!descriptor || type.of(*descriptor) == invalid_type) {
            return {.fault = descriptor ? page_translation : second_level_abort, .domain = walk.domain};
        }
        format = type.of(*descriptor) == large_page_type ? &large_page : &small_page;
    } else {
        return {.fault = section_translation};
    }

    walk.fault = check(controls, *format, *descriptor, walk.domain, access, level);
    walk.size = format->size;
    walk.physical_address = align_down(*descriptor, walk.size) + address % walk.size;
    walk.global = format->not_global.of(*descriptor) == 0;
    return walk;
}

}  // namespace pmusim::arm32::privileged
