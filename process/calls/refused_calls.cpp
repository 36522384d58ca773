// This file has the calls that always fail, each with an error that programs are written to handle.

#include <array>
#include <cerrno>
#include <string>

#include <fmt/format.h>

#include "process/calls/call_rows.hpp"

namespace pmusim::process::calls {
namespace {

template <int Number>
Result fail(Call& /*call*/) {
    throw SystemCallError(Number);
}

Result refuse_tracing(Call& call) {
    call.report_missing("tracing one program by another (to debug a guest, use --gdb)", EPERM);
}

Result refuse_bpf(Call& call) {
    call.report_missing("BPF");
}

struct Refusal {
    CallHandler handler;
    /// The names are separated by single spaces.
    std::string_view names;
};

constexpr auto refusals = std::to_array<Refusal>({
    // These would change the host, or reach into its processes.
    {fail<EPERM>,
     "acct adjtimex capset chroot clock_adjtime clock_adjtime64 clock_settime clock_settime64 delete_module "
     "finit_module init_module kcmp kexec_file_load kexec_load mount open_by_handle_at pivot_root "
     "process_vm_readv process_vm_writev quotactl reboot setdomainname setgroups setgroups32 "
     "sethostname setns settimeofday stime swapoff swapon syslog umount umount2 unshare vhangup"},
    // These fail as they do on a file system without extended attributes or file handles.
    {fail<EOPNOTSUPP>,
     "getxattr lgetxattr listxattr llistxattr lremovexattr lsetxattr name_to_handle_at removexattr setxattr"},
    {refuse_tracing, "ptrace"},
    {refuse_bpf, "bpf"},
    // A board's kernel has no NUMA and no protection keys, and glibc asks for rseq in every program. So these
    // fail without the warning that any other missing call gets.
    {fail<ENOSYS>,
     "get_mempolicy mbind migrate_pages move_pages pkey_alloc pkey_free pkey_mprotect rseq set_mempolicy "
     "set_mempolicy_home_node"},
});

}  // namespace

CallHandler refusal_of(std::string_view name) {
    for (const Refusal& refusal : refusals) {
        if (fmt::format(" {} ", refusal.names).find(fmt::format(" {} ", name)) != std::string::npos) {
            return refusal.handler;
        }
    }
    return nullptr;
}

}  // namespace pmusim::process::calls
