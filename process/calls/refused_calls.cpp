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

struct Refusal {
    CallHandler handler;
    /// The names are separated by single spaces.
    std::string_view names;
};

constexpr auto refusals = std::to_array<Refusal>({
    // A guest cannot create a socket, so no descriptor is one.
    {fail<EAFNOSUPPORT>, "socket socketpair socketcall"},
    {fail<ENOTSOCK>,
     "accept accept4 bind connect getpeername getsockname getsockopt listen recv recvfrom recvmmsg "
     "recvmmsg_time64 recvmsg send sendmmsg sendmsg sendto setsockopt shutdown"},
    // These would change the host, or reach into its processes.
    {fail<EPERM>,
     "acct adjtimex capset chroot clock_adjtime clock_adjtime64 clock_settime clock_settime64 delete_module "
     "finit_module init_module kcmp kexec_file_load kexec_load mount open_by_handle_at pivot_root "
     "process_vm_readv process_vm_writev ptrace quotactl reboot setdomainname setgroups setgroups32 "
     "sethostname setns settimeofday stime swapoff swapon syslog umount umount2 unshare vhangup"},
    // These fail as they do on a file system without extended attributes or file handles.
    {fail<EOPNOTSUPP>,
     "fgetxattr flistxattr fremovexattr fsetxattr getxattr lgetxattr listxattr llistxattr lremovexattr "
     "lsetxattr name_to_handle_at removexattr setxattr"},
    // These fail as they do on a kernel that is older or was built without them. Programs test for them and
    // do without.
    {fail<ENOSYS>,
     "add_key bpf capget fanotify_init futex_waitv get_mempolicy inotify_init inotify_init1 io_setup "
     "io_uring_setup ioprio_get ioprio_set keyctl landlock_create_ruleset mbind memfd_secret migrate_pages "
     "move_pages openat2 pidfd_open pkey_alloc preadv2 pwritev2 request_key rseq seccomp set_mempolicy "
     "signalfd signalfd4 splice tee userfaultfd vmsplice"},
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
