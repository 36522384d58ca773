#include "process/calls/terminal_ioctl.hpp"

#include <sys/ioctl.h>
#include <termios.h>

#include "process/calls/descriptors.hpp"

namespace pmusim::process::calls {
namespace {

// The kernel's termios is shorter than the C library's, but starts in the same way.

template <typename Value>
Value query(const HostFile& terminal, u64 request) {
    Value value{};
    host_result(::ioctl(terminal.descriptor(), request, &value));
    return value;
}

Result store_settings(Call& call, const HostFile& file) {
    const auto settings = query<termios>(file, TCGETS);
    const TerminalConventions& terminal = call.conventions().terminal;
    StructWriter writer = call.writer();
    for (const u32 flags : {settings.c_iflag, settings.c_oflag, settings.c_cflag,
                            terminal.local_flags.to_guest(static_cast<int>(settings.c_lflag))}) {
        writer.integer(sizeof(u32), flags);
    }
    writer.integer(sizeof(u8), settings.c_line);
    for (int index = 0; index < terminal.character_count; ++index) {
        writer.integer(sizeof(u8), settings.c_cc[terminal.characters.to_host(index)]);
    }
    writer.store(call[2]);
    return 0;
}

Result change_settings(Call& call, const HostFile& file, int request) {
    auto settings = query<termios>(file, TCGETS);
    const TerminalConventions& terminal = call.conventions().terminal;
    StructReader reader = call.reader(2);
    for (tcflag_t* flags : {&settings.c_iflag, &settings.c_oflag, &settings.c_cflag}) {
        *flags = reader.integer(sizeof(u32));
    }
    settings.c_lflag = terminal.local_flags.to_host(reader.integer(sizeof(u32)));
    // The line discipline stays as it is.
    reader.integer(sizeof(u8));
    for (int index = 0; index < terminal.character_count; ++index) {
        const auto character = static_cast<cc_t>(reader.integer(sizeof(u8)));
        if (index <= VEOL2 || terminal.characters.to_host(index) != index) {
            settings.c_cc[terminal.characters.to_host(index)] = character;
        }
    }
    return host_result(::ioctl(file.descriptor(), request, &settings));
}

Result store_window_size(Call& call, const HostFile& file) {
    const auto size = query<winsize>(file, TIOCGWINSZ);
    StructWriter writer = call.writer();
    for (const u16 extent : {size.ws_row, size.ws_col, size.ws_xpixel, size.ws_ypixel}) {
        writer.integer(sizeof(u16), extent);
    }
    writer.store(call[2]);
    return 0;
}

}  // namespace

Result control_terminal(Call& call, int request) {
    const HostFile& file = host_file_argument(call, 0, ENOTTY);
    switch (request) {
    case TCGETS:
        return store_settings(call, file);
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
        return change_settings(call, file, request);
    case TIOCGWINSZ:
        return store_window_size(call, file);
    default:
        // No other request reaches the host, because some can type at the user's terminal or signal its
        // processes.
        throw SystemCallError(ENOTTY);
    }
}

}  // namespace pmusim::process::calls
