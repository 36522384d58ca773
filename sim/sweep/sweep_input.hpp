#pragma once

#include <optional>
#include <string>

#include <sys/types.h>

#include "host/host_descriptor.hpp"

namespace pmusim {

/// Gives each run of a sweep the whole of standard input, if that is a file or a pipe. A pipe is read only
/// once some run asks for it: it may never end, or be meant for the script around the sweep.
class SweepInput {
public:
    struct File {
        /// Of its snapshot.
        std::string path;
        off_t offset = 0;
    };

    /// Without `is_wanted`, runs read /dev/null whatever standard input is.
    explicit SweepInput(bool is_wanted);

    /// Set if standard input is a regular file.
    const std::optional<File>& file() const { return file_; }
    /// In a worker, before its run.
    void become_standard_input() const;

private:
    void fill_spool() const;

    std::optional<File> file_;
    /// If standard input is a pipe or a socket: that, and the file in which the workers share its content.
    std::optional<HostDescriptor> pipe_;
    std::optional<HostDescriptor> spool_;
};

}  // namespace pmusim
