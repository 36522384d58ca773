#include "sim/boot/privileged_factory.hpp"

#include <algorithm>

#include "cores/isa/arm32/privileged/factory.hpp"
#include "cores/isa/arm64/privileged/arm64_privileged.hpp"

namespace pmusim {

PrivilegedCore::MakeArchitecture system_factory(const BootMachine& machine, unsigned core) {
    CoreIdentity identity{.midr = machine.core.midr,
                          .core = core,
                          .cores = machine.board.cpus,
                          .peripheral_base = machine.devices.mpcore_base.value_or(0),
                          .l1i = machine.core.timing.l1i,
                          .l1d = machine.core.timing.l1d};
    // An MPCore's L2 is a device of its own, outside the cluster.
    if (!machine.devices.mpcore_base) {
        identity.l2 = machine.board.memory_timing.l2;
    }
    return [identity, &machine](PrivilegedServices& services) -> std::unique_ptr<PrivilegedArchitecture> {
        const auto has = [&](std::string_view feature) {
            return std::ranges::find(machine.core.features, feature) != machine.core.features.end();
        };
        if (machine.is_64_bit()) {
            return arm64::make_system(services, identity, has("crypto"));
        }
        return arm32::make_system(services, identity,
                                  Arm32Variant{has("fpu"), has("neon"), has("half-precision")});
    };
}

}  // namespace pmusim
