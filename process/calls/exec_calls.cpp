// This file has execve and execveat.

#include <array>
#include <climits>
#include <filesystem>

#include <fcntl.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "process/calls/call_rows.hpp"
#include "process/calls/descriptors.hpp"
#include "process/calls/paths.hpp"
#include "process/tasks/lifecycle.hpp"
#include "process/tasks/loader.hpp"
#include "process/tasks/timers.hpp"

namespace pmusim::process::calls {
namespace {

// These limits are Linux's.
constexpr u64 max_argument_size = 32 * page_size;
constexpr u64 max_argument_bytes = AddressSpace::default_stack_limit / 4;
constexpr u64 max_script_line = 256;
constexpr unsigned max_nested_scripts = 4;

constexpr std::string_view blanks = " \t";

/// Reads argv or envp, and adds the room that it needs on the new stack to `total`.
std::vector<std::string> read_strings(Call& call, u64 address, u64& total) {
    std::vector<std::string> strings;
    StructReader list(call.memory, address);
    for (u64 next = address != 0 ? list.word() : 0; next != 0; next = list.word()) {
        strings.push_back(call.memory.read_string(next, max_argument_size, E2BIG));
        total += strings.back().size() + 1 + call.word_size();
        require(total <= max_argument_bytes - PATH_MAX, E2BIG);
    }
    return strings;
}

/// Returns the first bytes of a program. Throws unless it is a regular file that the user may execute.
std::string start_of_program(const std::string& path) {
    struct stat status{};
    host_result(::stat(path.c_str(), &status));
    require(S_ISREG(status.st_mode), EACCES);
    host_result(::access(path.c_str(), X_OK));
    const HostDescriptor file(host_result(::open(path.c_str(), O_RDONLY | O_CLOEXEC)));
    std::string start(max_script_line, '\0');
    start.resize(host_result(::read(file.number(), start.data(), start.size())));
    return start;
}

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Splits the text after "#!" into the interpreter and at most one argument, which is the rest of the line.
std::vector<std::string> interpreter_words(std::string_view text) {
    const std::string_view line = trimmed(text.substr(0, text.find_first_of(std::string_view("\n\0", 2))));
    require(!line.empty(), ENOEXEC);
    const std::string_view interpreter = line.substr(0, line.find_first_of(blanks));
    std::vector<std::string> words = {std::string(interpreter)};
    if (const std::string_view rest = trimmed(line.substr(interpreter.size())); !rest.empty()) {
        words.emplace_back(rest);
    }
    return words;
}

/// Rewrites a command that names a script so that it runs the script's interpreter. `name` is the path as the
/// guest gave it.
void follow_scripts(Call& call, Command& command, std::string name) {
    constexpr std::string_view script_mark = "#!";
    for (unsigned depth = 0;; ++depth) {
        const std::string start = start_of_program(command.path);
        if (!start.starts_with(script_mark)) {
            // pmusim prints no message here, because a shell answers ENOEXEC by running the file as a script.
            require(start.starts_with(ELFMAG), ENOEXEC);
            return;
        }
        require(depth < max_nested_scripts, ELOOP);
        const std::vector<std::string> words = interpreter_words(start.substr(script_mark.size()));
        command.arguments.front() = std::exchange(name, words.front());
        command.arguments.insert(command.arguments.begin(), words.begin(), words.end());
        command.path = program_path_at(call, AT_FDCWD, name);
    }
}

/// The image and the registers with which a new program starts.
struct LoadedProgram {
    Image image;
    Registers registers;
};

/// Loads a program into a new address space, so that the caller's program survives to see an error.
LoadedProgram load(const Call& call, const Command& command) {
    Process scratch(call.task.id.pid, Image(call.globals.make_address_space()), call.process().inherited());
    scratch.space.set_stack_limit(call.process().space.stack_limit());
    Task scratch_task(scratch, call.task.id.pid);
    try {
        load_program(call.globals, scratch_task, command);
    } catch (const Error& error) {
        tell_user("{} cannot start {}, as a guest can start only guest programs: {}", call.task.name,
                  command.path, error.what());
        throw SystemCallError(ENOEXEC);
    }
    return {std::move(scratch.image()), scratch_task.registers};
}

void replace_program(Call& call, LoadedProgram loaded, const std::string& name) {
    Task& task = call.task;
    Process& process = call.process();
    release_user_memory(call);
    call.globals.tasks.make_main_thread(task);
    process.image() = std::move(loaded.image);
    process.files.close_for_exec();
    process.actions.reset_handlers();
    process.has_executed = true;
    process.exit_signal = SIGCHLD;
    // POSIX timers are deleted, but those of setitimer survive an exec.
    cancel_timers(call.cpu, process, 0);
    task.alternate_stack = {};
    task.name = std::filesystem::path(name).filename().string().substr(0, max_task_name_length);
    call.registers() = loaded.registers;
    call.cpu.processor().set_address_space(process.space);
    call.cpu.run(Routine::free_address_space);
    call.begin_program();
}

/// The path is in argument `index`, and argv and envp are in the next two.
Result execute(Call& call, const std::string& path, const std::string& name, unsigned index) {
    u64 total = 0;
    Command command{path, read_strings(call, call[index + 1], total),
                    read_strings(call, call[index + 2], total)};
    if (command.arguments.empty()) {
        command.arguments.emplace_back();
    }
    follow_scripts(call, command, name);
    if (call.task.must_end) {
        return std::nullopt;
    }
    LoadedProgram loaded = load(call, command);
    if (call.process().tasks.size() > 1) {
        end_threads(call.globals, call.process(), &call.task);
        call.wait_on(call.process().child_waiters);
        return call.block(OnSignal::wait_on);
    }
    replace_program(call, std::move(loaded), name);
    return std::nullopt;
}

Result execve(Call& call) {
    const std::string name = call.memory.read_string(call[0], PATH_MAX);
    return execute(call, program_path_at(call, AT_FDCWD, name), name, 0);
}

Result execveat(Call& call) {
    require((call.integer(4) & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)) == 0, EINVAL);
    const std::string name = call.memory.read_string(call[1], PATH_MAX);
    const bool of_descriptor = name.empty() && (call.integer(4) & AT_EMPTY_PATH) != 0;
    const std::string path =
        of_descriptor
            ? HostChanges::of_this_process().path_for_exec(host_file_argument(call, 0, EACCES).path())
            : program_path_at(call, call.integer(0), name);
    return execute(call, path, path, 1);
}

constexpr auto rows = std::to_array<SystemCall>({
    {"execve", execve},
    {"execveat", execveat},
});

}  // namespace

CallRows exec_calls() {
    return {rows};
}

}  // namespace pmusim::process::calls
