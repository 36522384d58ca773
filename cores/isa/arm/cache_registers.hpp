#pragma once

#include "cores/privileged/services.hpp"

/// How AArch32 and AArch64 describe their caches, and name a line by its place.
namespace pmusim::arm {

u32 clidr_of(const CoreIdentity& identity);
/// 0 if CSSELR selects no cache.
u32 ccsidr_of(const CoreIdentity& identity, u64 csselr);
void maintain_by_set_and_way(PrivilegedServices& services, const CoreIdentity& identity, u64 operand,
                             CacheOperation operation);

}  // namespace pmusim::arm
