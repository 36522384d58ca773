#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace pmusim {

/// This name stands for standard output wherever a command takes the path of an output.
inline constexpr std::string_view standard_output_name = "-";

/// A Destination is the file or descriptor that an output's path leads to.
struct Destination {
    /// Resolves the path. It never throws, since a bad path is reported when it is opened.
    static Destination of(const std::string& path);

    /// This is set for "-", for a path such as /dev/stdout or /dev/fd/3, and for the file that standard
    /// output or error is redirected to. Writing through the descriptor keeps the shell's file offset, and so
    /// preserves what the file already holds.
    std::optional<int> descriptor;
    /// The path contains no symbolic link, unless it stands for a descriptor.
    std::filesystem::path path;
    /// This is true for a regular file, or one that does not exist yet, which a new file may be renamed over.
    /// Any other destination is appended to.
    bool is_replaceable = false;
};

/// Keeps standard output for one output alone. What the guest and pmusim would print there goes to standard
/// error from now on, as under `perf record -o -`.
void reserve_standard_output();

/// Returns whether both paths exist and lead to the same file, through any kind of link.
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);

/// Returns a path to the file that one of this process's descriptors has open.
std::filesystem::path descriptor_path(int descriptor);

}  // namespace pmusim
