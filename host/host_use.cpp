#include "host/host_use.hpp"

#include <algorithm>

#include <sys/resource.h>

#include "base/error.hpp"

namespace pmusim {
namespace {

constexpr u64 kibibyte = bit(10);
constexpr u64 mebibyte = bit(20);

/// Returns the peak resident set size, which starts at the peak of whatever this process ran before it
/// executed pmusim.
u64 peak_memory() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<u64>(usage.ru_maxrss) * kibibyte;
}

}  // namespace

HostUse& HostUse::of_this_process() {
    static HostUse use;
    return use;
}

void HostUse::set_limits(const HostLimits& limits, u64 ram_bytes) {
    limits_ = limits;
    ram_bytes_ = ram_bytes;
    // A sweep's worker inherits the count of what its parent has written.
    written_bytes_ = 0;
    peak_at_start_ = peak_memory();
}

void HostUse::count_written(u64 bytes) {
    written_bytes_ += bytes;
}

u64 HostUse::room_to_write() const {
    return limits_.written_bytes - std::min(written_bytes_, limits_.written_bytes);
}

void HostUse::count_memory_file(u64 old_bytes, u64 new_bytes) {
    memory_file_bytes_ = memory_file_bytes_ - old_bytes + new_bytes;
}

void HostUse::check_files() const {
    if (written_bytes_ > limits_.written_bytes) {
        throw Error(
            "the run would write more than {} MiB to files, pmusim's outputs included; end it sooner with "
            "--max-time, or raise limits.written_mib with --set",
            limits_.written_bytes / mebibyte);
    }
    check_memory(memory_file_bytes_);
}

void HostUse::check_all() const {
    check_files();
    const u64 growth = peak_memory() - peak_at_start_;
    check_memory(memory_file_bytes_ + growth - std::min(growth, ram_bytes_));
}

void HostUse::check_memory(u64 bytes) const {
    if (bytes > limits_.memory_bytes) {
        throw Error(
            "the run would take more than {} MiB of the host's memory besides the board's RAM; if the "
            "program is meant to, raise limits.host_memory_mib with --set",
            limits_.memory_bytes / mebibyte);
    }
}

}  // namespace pmusim
