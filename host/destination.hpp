#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace pmusim {

/// The name of standard output, wherever a command takes an output's path.
inline constexpr std::string_view standard_output_name = "-";

/// Where an output's path leads.
struct Destination {
    /// Never throws. What is wrong with a path shows when it is opened.
    static Destination of(const std::string& path);

    /// Set for "-", for a path such as /dev/stdout or /dev/fd/3, and for the file that standard output or
    /// error is redirected to. Writing through it keeps the shell's offset, and so what the file holds.
    std::optional<int> descriptor;
    /// It has no symbolic link in it, unless it stands for a descriptor.
    std::filesystem::path path;
    /// A regular file, or none yet, whose name a new file may take. Anything else is appended to.
    bool is_replaceable = false;
};

/// Keeps standard output for one output alone. What the guest and pmusim would print there goes to standard
/// error from now on, as under `perf record -o -`.
void reserve_standard_output();

/// Whether both paths exist and lead to one file, by any links.
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);

/// A path that leads to what a descriptor of this process is open on.
std::filesystem::path descriptor_path(int descriptor);

}  // namespace pmusim
