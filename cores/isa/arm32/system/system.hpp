#pragma once

#include <memory>

#include "cores/isa/arm32/variant.hpp"
#include "cores/system/architecture.hpp"
#include "cores/system/services.hpp"

namespace pmusim::arm32 {

std::unique_ptr<SystemArchitecture> make_system(SystemServices& services, const SystemIdentity& identity,
                                                const Arm32Variant& variant);

}  // namespace pmusim::arm32
