#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/host_descriptor.hpp"
#include "host/output_file.hpp"
#include "sim/cli/command_line.hpp"
#include "sim/output/stat_lines.hpp"

namespace pmusim {

/// Returns the options that the functions of this file read.
OptionGroup stat_output_options();

Aggregation read_aggregation(const CommandLine& line);
StatLayout read_stat_layout(const CommandLine& line);
/// Returns the path that -o or --log-fd names.
std::optional<std::string> stat_output_path(const CommandLine& line);

/// Takes stat's counts to standard error, or to the file that the command line names.
class StatOutput {
public:
    /// Throws if the file cannot be written.
    explicit StatOutput(const CommandLine& line);

    void print(std::string_view text);
    /// Completes the file, if there is one. A failure counts as lost output.
    void commit();

private:
    /// Throws an Error that names the path and errno's cause, unless `succeeded`.
    void require(bool succeeded) const;

    bool is_quiet_;
    std::string path_;
    /// With --append, the text goes through this descriptor in one write, so that parallel runs do not mix.
    std::optional<HostDescriptor> appended_;
    std::string pending_;
    std::optional<OutputFile> file_;
};

}  // namespace pmusim
