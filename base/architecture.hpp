#pragma once

#include <array>
#include <bit>
#include <initializer_list>
#include <span>
#include <string_view>

#include "base/bits.hpp"

namespace pmusim {

/// Code that must choose by architecture switches on this, with no default, so that the compiler finds every
/// place that a new architecture needs.
enum class ArchitectureId : u8 { arm32, arm64, mips32, mips64 };

/// A feature is an optional part of an instruction set.
enum class CpuFeature : u8 { fpu, neon, half_precision, crypto, dsp, cavium };

/// These are the names that `core.features` takes, in the order of CpuFeature.
inline constexpr std::array<std::string_view, 6> cpu_feature_names = {"fpu",    "neon", "half-precision",
                                                                      "crypto", "dsp",  "cavium"};

class CpuFeatures {
public:
    constexpr CpuFeatures() = default;
    constexpr CpuFeatures(std::initializer_list<CpuFeature> features) {
        for (const CpuFeature feature : features) {
            add(feature);
        }
    }

    constexpr void add(CpuFeature feature) { bits_ |= bit(static_cast<unsigned>(feature)); }
    constexpr bool has(CpuFeature feature) const { return test_bit(bits_, static_cast<unsigned>(feature)); }

private:
    u64 bits_ = 0;
};

/// Debian has a cross compiler and a C library for each of its ports.
struct DebianPort {
    std::string_view name;
    std::string_view triplet;
    std::endian byte_order = std::endian::little;
    /// A program of this port has these bits set in its ELF header's e_flags.
    u32 elf_flags = 0;
};

/// Describes one of the architectures that pmusim simulates. The only instances are the rows of
/// architectures().
struct Architecture {
    ArchitectureId id;
    /// Settings, messages and the folders of the built-in workloads use this name.
    std::string_view name;
    /// Messages use this for the 32-bit and the 64-bit architecture together.
    std::string_view family;
    /// The machine name that uname reports starts with this.
    std::string_view uname_prefix;
    u16 elf_machine;
    /// The size is in bytes, and also gives the ELF class.
    unsigned word_size;
    /// A core of this architecture may have any of these.
    CpuFeatures optional_features;
    /// A program belongs to the first port that fits it.
    std::span<const DebianPort> debian_ports;
    /// Linux takes the number of a system call from this general register.
    u8 system_call_register;
    /// pmusim can run this architecture's privileged code, as `pmusim boot` needs.
    bool can_boot = false;
    /// perf tries to unwind this architecture's call chains further than they were recorded.
    bool perf_extends_call_chains = false;

    bool is_64_bit() const { return word_size == sizeof(u64); }
    u8 elf_class() const;
    bool operator==(const Architecture& other) const { return id == other.id; }
};

/// Returns the table of architectures, which is in the order of ArchitectureId.
std::span<const Architecture> architectures();
const Architecture& architecture_of(ArchitectureId id);

/// Returns the architecture of an ELF file with this e_machine and class, or null if pmusim lacks it.
const Architecture* architecture_of_elf(unsigned machine, unsigned elf_class);
/// Returns the architecture of a machine name such as "armv7l", or null if pmusim lacks it.
const Architecture* architecture_of_uname(std::string_view machine);

}  // namespace pmusim
