#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>

#include "kernel/process/calls/calls.hpp"
#include "kernel/process/calls/descriptors.hpp"
#include "kernel/process/files/pipe.hpp"

namespace pmusim::process::calls {
namespace {

Result duplicate_from(Call& call, u64 lowest, bool close_on_exec) {
    FileTable& files = call.process().files;
    const FileTable::Entry copy{files.at(call.integer(0)).file, close_on_exec};
    require(lowest < files.limit(), EINVAL);
    return files.add(copy, static_cast<int>(lowest));
}

Result duplicate_onto(Call& call, bool close_on_exec) {
    FileTable& files = call.process().files;
    files.replace(call.integer(1), {files.at(call.integer(0)).file, close_on_exec});
    return call.integer(1);
}

Result open_pipe(Call& call, int flags) {
    require((flags & ~(O_CLOEXEC | O_NONBLOCK | O_DIRECT)) == 0, EINVAL);
    if ((flags & O_DIRECT) != 0) {
        call.report_missing("pipes of packets");
    }
    require(call.memory.prepare(call[0], 2 * sizeof(i32), Access::write) == 2 * sizeof(i32), EFAULT);
    FileTable& files = call.process().files;
    require(files.room() >= 2, EMFILE);
    StructWriter numbers = call.writer();
    for (const std::shared_ptr<OpenFile>& end : make_pipe(flags & O_NONBLOCK)) {
        numbers.integer(sizeof(i32), files.add({end, (flags & O_CLOEXEC) != 0}));
    }
    numbers.store(call[0]);
    return 0;
}

/// For an answer that has the same layout on the host.
Result ask_terminal(Call& call, u64 request, u64 answer_size) {
    std::array<u8, page_size> answer{};
    host_result(::ioctl(host_file_argument(call, 0, ENOTTY).descriptor(), request, answer.data()));
    call.memory.write(call[2], std::span(answer).first(answer_size));
    return 0;
}

}  // namespace

Result close(Call& call) {
    call.process().files.close(call.integer(0));
    return 0;
}

Result dup(Call& call) {
    FileTable& files = call.process().files;
    return files.add({files.at(call.integer(0)).file});
}

Result dup2(Call& call) {
    return duplicate_onto(call, call[0] == call[1] && call.process().files.at(call.integer(0)).close_on_exec);
}

Result dup3(Call& call) {
    const int flags = call.abi().open_flags_to_host(call[2]);
    require(call[0] != call[1] && (flags & ~O_CLOEXEC) == 0, EINVAL);
    return duplicate_onto(call, flags != 0);
}

Result pipe(Call& call) {
    return open_pipe(call, 0);
}

Result pipe2(Call& call) {
    return open_pipe(call, call.abi().open_flags_to_host(call[1]));
}

Result fcntl(Call& call) {
    FileTable::Entry& entry = call.process().files.at(call.integer(0));
    switch (call.integer(1)) {
    case F_DUPFD:
        return duplicate_from(call, call[2], false);
    case F_DUPFD_CLOEXEC:
        return duplicate_from(call, call[2], true);
    case F_GETFD:
        return entry.close_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD:
        entry.close_on_exec = (call[2] & FD_CLOEXEC) != 0;
        return 0;
    case F_GETFL:
        return call.abi().open_flags_to_guest(entry.file->flags());
    case F_SETFL: {
        const int flags = call.abi().open_flags_to_host(call[2]);
        if ((flags & O_ASYNC) != 0) {
            call.report_missing("O_ASYNC");
        }
        entry.file->set_flags(flags);
        return 0;
    }
    default:
        call.report_missing(fmt::format("its command {}", call.integer(1)));
    }
}

Result ioctl(Call& call) {
    // The kernel's termios: four words of flags, the line discipline and 19 control characters.
    constexpr u64 termios_size = 36;
    switch (call[1]) {
    case TCGETS:
        return ask_terminal(call, TCGETS, termios_size);
    case TIOCGWINSZ:
        return ask_terminal(call, TIOCGWINSZ, sizeof(winsize));
    default:
        require(call.process().files.is_open(call.integer(0)), EBADF);
        call.report_missing(fmt::format("its request {:#x}", call[1]));
    }
}

Result lseek(Call& call) {
    const u64 position = host_file_argument(call, 0, ESPIPE).seek(call.signed_word(1), call.integer(2));
    require(position <= low_mask(8 * call.word_size() - 1), EOVERFLOW);
    return position;
}

Result llseek(Call& call) {
    const auto offset = static_cast<i64>(call[1] << 32 | call[2]);
    const u64 position = host_file_argument(call, 0, ESPIPE).seek(offset, call.integer(4));
    call.writer().integer(sizeof(i64), position).store(call[3]);
    return 0;
}

Result fstat(Call& call) {
    store_file_status(call, file_argument(call, 0).status(), call[1]);
    return 0;
}

Result ftruncate(Call& call) {
    return host_result(::ftruncate(host_file_argument(call, 0, EINVAL).descriptor(), call[1]));
}

Result fsync(Call& call) {
    return host_result(::fsync(host_file_argument(call, 0, EINVAL).descriptor()));
}

Result fchmod(Call& call) {
    return host_result(::fchmod(host_file_argument(call, 0, EINVAL).descriptor(), call[1]));
}

Result getdents64(Call& call) {
    constexpr u64 name_offset = 19;
    HostFile& folder = host_file_argument(call, 0, ENOTDIR);
    call.cpu.run(Routine::file_io);
    StructWriter records = call.writer();
    u64 position = folder.entry_position();
    for (const DirectoryEntry& entry : folder.remaining_entries()) {
        const u64 length = align_up(name_offset + entry.name.size() + 1, sizeof(u64));
        const u64 end = records.size() + length;
        if (end > call[2]) {
            require(records.size() != 0, EINVAL);
            break;
        }
        records.integer(sizeof(u64), entry.inode).integer(sizeof(i64), ++position);
        records.integer(sizeof(u16), length).integer(sizeof(u8), entry.type).text(entry.name).pad_to(end);
    }
    records.store(call[1]);
    folder.seek(static_cast<i64>(position), SEEK_SET);
    return records.size();
}

}  // namespace pmusim::process::calls
