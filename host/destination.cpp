#include "host/destination.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "host/numbers.hpp"

namespace pmusim {
namespace {

namespace fs = std::filesystem;

/// This descriptor refers to the standard output that pmusim was started with.
int standard_output = STDOUT_FILENO;

bool lists_descriptors(const fs::path& folder) {
    struct statfs file_system{};
    return folder.filename() == "fd" && statfs(folder.c_str(), &file_system) == 0 &&
           file_system.f_type == PROC_SUPER_MAGIC;
}

/// Resolves symbolic links, including one whose target does not exist yet, but stops at an entry of
/// /proc/PID/fd.
fs::path follow_links(fs::path path) {
    constexpr unsigned most_links = 40;
    std::error_code failure;
    path = fs::absolute(path, failure);
    for (unsigned links = 0; links < most_links; ++links) {
        const fs::path folder = fs::canonical(path.parent_path(), failure);
        if (failure) {
            break;
        }
        path = folder / path.filename();
        if (lists_descriptors(folder) || !fs::is_symlink(path, failure)) {
            break;
        }
        path = folder / fs::read_symlink(path, failure);
    }
    return path;
}

/// Every descriptor that pmusim opens itself is close-on-exec, and an inherited one never is.
Destination through_descriptor(int number) {
    if (number == STDOUT_FILENO && standard_output != STDOUT_FILENO) {
        return {standard_output, descriptor_path(standard_output)};
    }
    const int inherited = fcntl(number, F_GETFD) == 0 ? number : -1;
    return {inherited, descriptor_path(inherited)};
}

}  // namespace

fs::path descriptor_path(int descriptor) {
    return fmt::format("/proc/self/fd/{}", descriptor);
}

bool is_same_file(const fs::path& one, const fs::path& other) {
    // std::filesystem::equivalent() refuses to compare two pipes.
    struct stat first{};
    struct stat second{};
    return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

Destination Destination::of(const std::string& path) {
    if (path == standard_output_name) {
        return through_descriptor(STDOUT_FILENO);
    }
    const fs::path target = follow_links(path);
    if (const fs::path folder = target.parent_path(); lists_descriptors(folder)) {
        const bool is_own =
            is_same_file(folder, "/proc/self/fd") || is_same_file(folder, "/proc/thread-self/fd");
        const std::optional<u64> number = parse_digits(target.filename().string(), 10);
        return is_own && number && *number < bit(31) ? through_descriptor(static_cast<int>(*number))
                                                     : Destination{.path = target};
    }
    std::error_code failure;
    const fs::file_type type = fs::status(target, failure).type();
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        if (Destination redirected = through_descriptor(stream);
            type == fs::file_type::regular && is_same_file(target, redirected.path)) {
            return redirected;
        }
    }
    return {.path = target,
            .is_replaceable = type == fs::file_type::regular || type == fs::file_type::not_found};
}

void reserve_standard_output() {
    if (standard_output == STDOUT_FILENO && fcntl(STDOUT_FILENO, F_GETFD) == 0) {
        standard_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
}

}  // namespace pmusim
