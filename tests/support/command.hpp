#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace pmusim::test {

/// Owns a temporary folder that lasts as long as the object.
class Scratch {
public:
    Scratch();
    ~Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;

    const std::filesystem::path& folder() const { return folder_; }
    std::string path(std::string_view name) const { return folder_ / name; }
    /// Writes a file in the folder, and returns its path.
    std::string write(std::string_view name, std::string_view content) const;

private:
    std::filesystem::path folder_;
};

struct CommandResult {
    int status = 0;  // as a shell gives it: 128 + N for signal N
    std::string out;
    std::string err;
};

/// Runs a program, without a shell, in `scratch`, which is also its home. A missing program throws.
CommandResult run_command(const Scratch& scratch, const std::vector<std::string>& arguments,
                          std::string_view input = "");
/// Runs a program as `run_command` does, and throws with the program's messages unless it succeeds.
CommandResult run_checked(const Scratch& scratch, const std::vector<std::string>& arguments,
                          std::string_view input = "");

std::string read_file(const std::filesystem::path& path);
/// Returns the full path of a file of this project.
std::string source_path(std::string_view relative);

}  // namespace pmusim::test
