#include "tests/fuzz/sandbox.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.hpp"
#include "host/log_output.hpp"

// The linker's bounds of the coverage counters.
extern pmusim::u8 first_counter[] asm("__start___sancov_cntrs");
extern pmusim::u8 end_of_counters[] asm("__stop___sancov_cntrs");

namespace pmusim::fuzz {
namespace {

namespace fs = std::filesystem;

/// The sandbox's own, which it sets up empty.
constexpr const char* scratch = "/scratch";

bool is_in_sandbox() {
    struct statvfs root{};
    return statvfs("/", &root) == 0 && (root.f_flag & ST_RDONLY) != 0 && fs::is_directory(scratch);
}

std::span<u8> shared_counters() {
    static const std::size_t size = end_of_counters - first_counter;
    static void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return {static_cast<u8*>(start), size};
}

[[noreturn]] void be_the_child(const Subcommand& command, const Arguments& arguments, int messages,
                               std::span<u8> counters) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    dup2(memfd_create("input", 0), STDIN_FILENO);
    dup2(memfd_create("output", 0), STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    connect_log();
    allow_refusal([&] { command.run(CommandLine(arguments, command.options, command.runs_a_program)); });
    std::copy(first_counter, end_of_counters, counters.begin());
    _exit(0);
}

}  // namespace

std::string guest_path(std::string_view name, std::string_view instruction_set) {
    return fs::read_symlink("/proc/self/exe").parent_path() / name / instruction_set;
}

void allow_refusal(const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& refusal) {
        if (*refusal.what() == '\0') {
            report_finding("a refusal gives no reason");
        }
    }
}

void enter_new_folder() {
    static u64 folders = 0;
    // A guest may have taken rights away, so some of what it made may stay.
    std::error_code ignored;
    chmod(scratch, S_IRWXU);
    for (const fs::path& old : fs::directory_iterator(scratch)) {
        fs::remove_all(old, ignored);
    }
    const fs::path folder = fs::path(scratch) / std::to_string(++folders);
    fs::create_directory(folder);
    fs::current_path(folder);
    setenv("HOME", folder.c_str(), 1);
}

std::string write_file(const std::string& name, std::span<const u8> content) {
    std::ofstream(name, std::ios::binary)
        .write(reinterpret_cast<const char*>(content.data()), std::ssize(content));
    return name;
}

void run_forked(const Subcommand& command, const Arguments& arguments) {
    const std::span<u8> counters = shared_counters();
    const int messages = memfd_create("messages", 0);
    const pid_t child = fork();
    if (child == 0) {
        be_the_child(command, arguments, messages, counters);
    }
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (status != 0) {
        std::cerr << std::ifstream(fmt::format("/proc/self/fd/{}", messages)).rdbuf();
        std::cerr.clear();
        report_finding(fmt::format("this failed: pmusim {} {}", command.name, fmt::join(arguments, " ")));
    }
    close(messages);
    std::ranges::copy(counters, first_counter);
}

void report_finding(std::string_view text) {
    std::cerr << "Finding: " << text << '\n';
    std::abort();
}

}  // namespace pmusim::fuzz

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
    if (!pmusim::fuzz::is_in_sandbox()) {
        std::cerr << "This would let random programs loose on your files. Run it with scripts/fuzz.\n";
        std::exit(2);
    }
    return 0;
}

// SystemC's library asks for it, but libFuzzer has main().
extern "C" int sc_main(int /*argc*/, char* /*argv*/[]) {
    std::abort();
}
