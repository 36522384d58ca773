#include "process/calls/call_table.hpp"

#include <algorithm>

#include "process/calls/calls.hpp"
#include "process/calls/host_calls.hpp"
#include "process/calls/residence_calls.hpp"
#include "process/calls/task_calls.hpp"
#include "process/calls/waitable_calls.hpp"

namespace pmusim::process {
namespace {

Call& with_wide_argument(Call& call, unsigned index) {
    call.arguments[index] = calls::wide_argument(call, index);
    return call;
}

Call& with_signed_argument(Call& call, unsigned index) {
    call.arguments[index] = call.signed_word(index);
    return call;
}

Result mmap2(Call& call) {
    call.arguments[5] *= page_size;
    return calls::mmap(call);
}

Result pread64(Call& call) {
    return calls::pread(with_wide_argument(call, 3));
}

Result pwrite64(Call& call) {
    return calls::pwrite(with_wide_argument(call, 3));
}

Result truncate32(Call& call) {
    return calls::truncate(with_signed_argument(call, 1));
}

Result ftruncate32(Call& call) {
    return calls::ftruncate(with_signed_argument(call, 1));
}

Result truncate64(Call& call) {
    return calls::truncate(with_wide_argument(call, 1));
}

Result ftruncate64(Call& call) {
    return calls::ftruncate(with_wide_argument(call, 1));
}

constexpr auto calls_of_every_port = std::to_array<SystemCall>({
    {"_newselect", calls::select},
    {"access", calls::access},
    {"alarm", calls::alarm},
    {"brk", calls::brk},
    {"chdir", calls::chdir},
    {"chmod", calls::chmod},
    {"clock_getres", calls::clock_getres},
    {"clock_gettime", calls::clock_gettime},
    {"clock_nanosleep", calls::clock_nanosleep},
    {"clone", calls::clone},
    {"clone3", calls::clone3},
    {"close", calls::close},
    {"creat", calls::creat},
    {"dup", calls::dup},
    {"dup2", calls::dup2},
    {"dup3", calls::dup3},
    {"epoll_create", calls::epoll_create},
    {"epoll_create1", calls::epoll_create1},
    {"epoll_ctl", calls::epoll_ctl},
    {"epoll_pwait", calls::epoll_pwait},
    {"epoll_pwait2", calls::epoll_pwait2, TimeWidth::wide},
    {"epoll_wait", calls::epoll_wait},
    {"eventfd", calls::eventfd},
    {"eventfd2", calls::eventfd2},
    {"execve", calls::execve},
    {"execveat", calls::execveat},
    {"exit", calls::exit},
    {"exit_group", calls::exit_group},
    {"faccessat", calls::faccessat},
    {"faccessat2", calls::faccessat2},
    {"fchdir", calls::fchdir},
    {"fchmod", calls::fchmod},
    {"fchmodat", calls::fchmodat},
    {"fcntl", calls::fcntl},
    {"fdatasync", calls::fsync},
    {"fork", calls::fork},
    {"fsync", calls::fsync},
    {"futex", calls::futex},
    {"get_robust_list", calls::get_robust_list},
    {"getcpu", calls::getcpu},
    {"getcwd", calls::getcwd},
    {"getdents64", calls::getdents64},
    {"getegid", calls::getegid},
    {"geteuid", calls::geteuid},
    {"getgid", calls::getgid},
    {"getitimer", calls::getitimer},
    {"getpgid", calls::getpgid},
    {"getpgrp", calls::getpgrp},
    {"getpid", calls::getpid},
    {"getppid", calls::getppid},
    {"getpriority", calls::getpriority},
    {"getrandom", calls::getrandom},
    {"getrlimit", calls::getrlimit},
    {"getrusage", calls::getrusage},
    {"getsid", calls::getsid},
    {"gettid", calls::gettid},
    {"gettimeofday", calls::gettimeofday},
    {"getuid", calls::getuid},
    {"ioctl", calls::ioctl},
    {"kill", calls::kill},
    {"link", calls::link},
    {"linkat", calls::linkat},
    {"lseek", calls::lseek},
    {"madvise", calls::madvise},
    {"membarrier", calls::membarrier},
    {"mincore", calls::mincore},
    {"mkdir", calls::mkdir},
    {"mkdirat", calls::mkdirat},
    {"mknod", calls::mknod},
    {"mknodat", calls::mknodat},
    {"mlock", calls::mlock},
    {"mlock2", calls::mlock},
    {"mlockall", calls::keep_in_memory},
    {"mmap", calls::mmap},
    {"mprotect", calls::mprotect},
    {"mremap", calls::mremap},
    {"msync", calls::msync},
    {"munlock", calls::keep_in_memory},
    {"munlockall", calls::keep_in_memory},
    {"munmap", calls::munmap},
    {"nanosleep", calls::nanosleep},
    {"open", calls::open},
    {"openat", calls::openat},
    {"pause", calls::pause},
    {"perf_event_open", calls::perf_event_open},
    {"pidfd_open", calls::absent_as_in_older_kernels},
    {"pipe", calls::pipe},
    {"pipe2", calls::pipe2},
    {"poll", calls::poll},
    {"ppoll", calls::ppoll},
    {"prctl", calls::prctl},
    {"preadv", calls::preadv},
    {"prlimit64", calls::prlimit},
    {"pselect6", calls::pselect},
    {"pwritev", calls::pwritev},
    {"read", calls::read},
    {"readlink", calls::readlink},
    {"readlinkat", calls::readlinkat},
    {"readv", calls::readv},
    {"rename", calls::rename},
    {"renameat", calls::renameat},
    {"renameat2", calls::renameat2},
    {"rmdir", calls::rmdir},
    {"rseq", calls::absent_as_in_older_kernels},
    {"rt_sigaction", calls::rt_sigaction},
    {"rt_sigpending", calls::rt_sigpending},
    {"rt_sigprocmask", calls::rt_sigprocmask},
    {"rt_sigqueueinfo", calls::rt_sigqueueinfo},
    {"rt_sigsuspend", calls::rt_sigsuspend},
    {"rt_sigtimedwait", calls::rt_sigtimedwait},
    {"rt_tgsigqueueinfo", calls::rt_tgsigqueueinfo},
    {"sched_get_priority_max", calls::sched_get_priority_max},
    {"sched_get_priority_min", calls::sched_get_priority_min},
    {"sched_getaffinity", calls::sched_getaffinity},
    {"sched_getparam", calls::sched_getparam},
    {"sched_getscheduler", calls::sched_getscheduler},
    {"sched_setaffinity", calls::sched_setaffinity},
    {"sched_setparam", calls::sched_setparam},
    {"sched_setscheduler", calls::sched_setscheduler},
    {"sched_yield", calls::sched_yield},
    {"set_robust_list", calls::set_robust_list},
    {"set_tid_address", calls::set_tid_address},
    {"setitimer", calls::setitimer},
    {"setpgid", calls::setpgid},
    {"setpriority", calls::setpriority},
    {"setrlimit", calls::setrlimit},
    {"setsid", calls::setsid},
    {"sigaltstack", calls::sigaltstack},
    {"signalfd", calls::absent_as_in_older_kernels},
    {"signalfd4", calls::absent_as_in_older_kernels},
    {"statx", calls::statx},
    {"symlink", calls::symlink},
    {"symlinkat", calls::symlinkat},
    {"sysinfo", calls::sysinfo},
    {"tgkill", calls::tgkill},
    {"timer_create", calls::timer_create},
    {"timer_delete", calls::timer_delete},
    {"timer_getoverrun", calls::timer_getoverrun},
    {"timer_gettime", calls::timer_gettime},
    {"timer_settime", calls::timer_settime},
    {"timerfd_create", calls::timerfd_create},
    {"timerfd_gettime", calls::timerfd_gettime},
    {"timerfd_settime", calls::timerfd_settime},
    {"times", calls::times},
    {"tkill", calls::tkill},
    {"umask", calls::umask},
    {"uname", calls::uname},
    {"unlink", calls::unlink},
    {"unlinkat", calls::unlinkat},
    {"vfork", calls::vfork},
    {"wait4", calls::wait4},
    {"waitid", calls::waitid},
    {"waitpid", calls::waitpid},
    {"write", calls::write},
    {"writev", calls::writev},
});

constexpr auto calls_of_32_bit_ports = std::to_array<SystemCall>({
    {"_llseek", calls::llseek},
    {"clock_getres_time64", calls::clock_getres, TimeWidth::wide},
    {"clock_gettime64", calls::clock_gettime, TimeWidth::wide},
    {"clock_nanosleep_time64", calls::clock_nanosleep, TimeWidth::wide},
    {"fcntl64", calls::fcntl},
    {"fstat64", calls::fstat},
    {"fstatat64", calls::fstatat},
    {"ftruncate", ftruncate32},
    {"ftruncate64", ftruncate64},
    {"futex_time64", calls::futex, TimeWidth::wide},
    {"getegid32", calls::getegid},
    {"geteuid32", calls::geteuid},
    {"getgid32", calls::getgid},
    {"getuid32", calls::getuid},
    {"lstat64", calls::lstat},
    {"mmap2", mmap2},
    {"ppoll_time64", calls::ppoll, TimeWidth::wide},
    {"pread64", pread64},
    {"pselect6_time64", calls::pselect, TimeWidth::wide},
    {"pwrite64", pwrite64},
    {"rt_sigtimedwait_time64", calls::rt_sigtimedwait, TimeWidth::wide},
    {"stat64", calls::stat},
    {"timer_gettime64", calls::timer_gettime, TimeWidth::wide},
    {"timer_settime64", calls::timer_settime, TimeWidth::wide},
    {"timerfd_gettime64", calls::timerfd_gettime, TimeWidth::wide},
    {"timerfd_settime64", calls::timerfd_settime, TimeWidth::wide},
    {"truncate", truncate32},
    {"truncate64", truncate64},
    {"ugetrlimit", calls::getrlimit},
});

constexpr auto calls_of_64_bit_ports = std::to_array<SystemCall>({
    {"fstat", calls::fstat},
    {"ftruncate", calls::ftruncate},
    {"lstat", calls::lstat},
    {"newfstatat", calls::fstatat},
    {"pread64", calls::pread},
    {"pwrite64", calls::pwrite},
    {"stat", calls::stat},
    {"truncate", calls::truncate},
});

SystemCall call_named(std::string_view name, std::span<const SystemCall> own_calls, unsigned word_size) {
    using Calls = std::span<const SystemCall>;
    const Calls of_word_size =
        word_size == sizeof(u32) ? Calls(calls_of_32_bit_ports) : Calls(calls_of_64_bit_ports);
    for (const Calls candidates :
         {own_calls, of_word_size, Calls(calls_of_every_port), calls::attribute_calls(),
          calls::content_calls(), calls::identity_calls()}) {
        if (const auto row = std::ranges::find(candidates, name, &SystemCall::name);
            row != candidates.end()) {
            return *row;
        }
    }
    return {name, calls::refusal_of(name)};
}

}  // namespace

CallTable::CallTable(std::span<const CallNumbers> numbers, std::span<const SystemCall> own_calls,
                     unsigned word_size) {
    for (auto [number, names] : numbers) {
        while (!names.empty()) {
            const std::string_view name = names.substr(0, names.find(' '));
            calls_[number++] = call_named(name, own_calls, word_size);
            names.remove_prefix(std::min(name.size() + 1, names.size()));
        }
    }
}

const SystemCall* CallTable::find(u64 number) const {
    const auto row = calls_.find(number);
    return row != calls_.end() ? &row->second : nullptr;
}

}  // namespace pmusim::process
