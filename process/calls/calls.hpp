#pragma once

#include "process/tasks/call.hpp"

// The handlers that every port shares. Each takes the arguments of the Linux call of its name, with every
// file offset and length in one argument.
namespace pmusim::process::calls {

// Moving bytes.
Result read(Call& call);
Result readv(Call& call);
Result write(Call& call);
Result writev(Call& call);
Result pread(Call& call);
Result pwrite(Call& call);
Result preadv(Call& call);
Result pwritev(Call& call);
Result getrandom(Call& call);

// Descriptors.
Result close(Call& call);
Result dup(Call& call);
Result dup2(Call& call);
Result dup3(Call& call);
/// Returns the descriptors of its ends, for a port that passes them in its own way.
std::array<int, 2> open_pipe(Call& call, int flags);
Result pipe(Call& call);
Result pipe2(Call& call);
Result perf_event_open(Call& call);
Result fcntl(Call& call);
Result ioctl(Call& call);
Result lseek(Call& call);
Result llseek(Call& call);
Result fstat(Call& call);
Result ftruncate(Call& call);
Result fsync(Call& call);
Result fchmod(Call& call);
Result getdents64(Call& call);

// Paths.
Result openat(Call& call);
Result fstatat(Call& call);
Result statx(Call& call);
Result faccessat(Call& call);
Result faccessat2(Call& call);
Result readlinkat(Call& call);
Result mkdirat(Call& call);
Result mknod(Call& call);
Result mknodat(Call& call);
Result unlinkat(Call& call);
Result renameat(Call& call);
Result renameat2(Call& call);
Result linkat(Call& call);
Result symlinkat(Call& call);
Result fchmodat(Call& call);
Result truncate(Call& call);
Result chdir(Call& call);
Result fchdir(Call& call);
Result getcwd(Call& call);
Result umask(Call& call);
Result open(Call& call);
Result creat(Call& call);
Result stat(Call& call);
Result lstat(Call& call);
Result access(Call& call);
Result readlink(Call& call);
Result mkdir(Call& call);
Result rmdir(Call& call);
Result unlink(Call& call);
Result rename(Call& call);
Result link(Call& call);
Result symlink(Call& call);
Result chmod(Call& call);

// Memory.
Result brk(Call& call);
/// The offset is in bytes.
Result mmap(Call& call);
Result munmap(Call& call);
Result mprotect(Call& call);
Result mremap(Call& call);
Result madvise(Call& call);
Result msync(Call& call);

// Signals.
Result rt_sigaction(Call& call);
Result rt_sigprocmask(Call& call);
Result rt_sigpending(Call& call);
Result rt_sigsuspend(Call& call);
Result rt_sigtimedwait(Call& call);
Result pause(Call& call);
Result sigaltstack(Call& call);
Result kill(Call& call);
Result tkill(Call& call);
Result tgkill(Call& call);
Result rt_sigqueueinfo(Call& call);
Result rt_tgsigqueueinfo(Call& call);

// Clocks, sleeps and timers.
Result clock_gettime(Call& call);
Result clock_getres(Call& call);
Result gettimeofday(Call& call);
Result times(Call& call);
Result getrusage(Call& call);
Result nanosleep(Call& call);
Result clock_nanosleep(Call& call);
Result getitimer(Call& call);
Result setitimer(Call& call);
Result alarm(Call& call);
Result timer_create(Call& call);
Result timer_settime(Call& call);
Result timer_gettime(Call& call);
Result timer_getoverrun(Call& call);
Result timer_delete(Call& call);

// Waiting for files and futexes.
Result poll(Call& call);
Result ppoll(Call& call);
Result select(Call& call);
Result pselect(Call& call);
Result futex(Call& call);

// The process itself.
Result getuid(Call& call);
Result geteuid(Call& call);
Result getgid(Call& call);
Result getegid(Call& call);
Result prctl(Call& call);
Result uname(Call& call);
Result sysinfo(Call& call);
Result getrlimit(Call& call);
Result setrlimit(Call& call);
Result prlimit(Call& call);
/// ENOSYS, for a call that C libraries probe for and can do without.
Result absent_as_in_older_kernels(Call& call);

}  // namespace pmusim::process::calls
