#pragma once

#include <memory>

#include "process/common/process_settings.hpp"
#include "process/memory/address_space.hpp"

namespace pmusim::process {

/// Where a port keeps the code for the return from a signal handler in its vDSO, the code has this offset.
inline constexpr u64 vdso_return_offset = 0x800;

/// Provides the vDSO of process/ports/vdso/ to every process, and keeps its data page up to date.
class Vdso {
public:
    Vdso(const VdsoSettings& settings, FrameAllocator& frames, std::endian byte_order);

    /// Returns false if the kernel has no vDSO.
    bool exists() const { return image_ != nullptr; }
    /// Maps the vDSO at `address`, and its data page below it. Models Linux's `arch_setup_additional_pages`.
    void map(AddressSpace& space, u64 address) const;
    /// Must be called before user code runs, with a recent time since boot. Models Linux's `update_vsyscall`.
    void update(Nanoseconds now) {
        if (now >= next_update_) {
            publish(now);
        }
    }

private:
    class DataPage;

    void publish(Nanoseconds now);

    std::shared_ptr<const PageSource> image_;
    u64 size_;
    std::shared_ptr<DataPage> data_;
    Nanoseconds next_update_ = 0;
};

}  // namespace pmusim::process
