#pragma once

#include "kernel/process/calls/call.hpp"

// The calls that only this port has, or whose arguments it passes in its own way.
namespace pmusim::process::arm32_port {

Result mmap2(Call& call);
Result pread64(Call& call);
Result pwrite64(Call& call);
Result truncate32(Call& call);
Result ftruncate32(Call& call);
Result truncate64(Call& call);
Result ftruncate64(Call& call);

Result cacheflush(Call& call);
Result set_tls(Call& call);
Result get_tls(Call& call);

Result sigreturn(Call& call);
Result rt_sigreturn(Call& call);

}  // namespace pmusim::process::arm32_port
