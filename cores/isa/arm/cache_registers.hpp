#pragma once

#include "cores/privileged/services.hpp"

/// AArch32 and AArch64 share the cache ID registers, and the operand of maintenance by set and way.
namespace pmusim::arm {

u32 clidr_of(const CoreIdentity& identity);
/// Returns 0 if CSSELR selects no cache.
u32 ccsidr_of(const CoreIdentity& identity, u64 csselr);
void maintain_by_set_and_way(PrivilegedServices& services, const CoreIdentity& identity, u64 operand,
                             CacheOperation operation);

}  // namespace pmusim::arm
