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
        /// This is the path of the file's snapshot.
        std::string path;
        off_t offset = 0;
    };

    /// Without `is_wanted`, runs read /dev/null whatever standard input is.
    explicit SweepInput(bool is_wanted);

    /// Returns the file if standard input is a regular file, and otherwise nothing.
    const std::optional<File>& file() const { return file_; }
    /// Redirects standard input to the run's own copy. A worker calls this before its run.
    void become_standard_input() const;

private:
    void fill_spool() const;

    std::optional<File> file_;
    /// These are set if standard input is a pipe or a socket. The workers copy `pipe_` into the file
    /// `spool_`, which they share.
    std::optional<HostDescriptor> pipe_;
    std::optional<HostDescriptor> spool_;
};

}  // namespace pmusim
