#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/bits.hpp"
#include "host/host_descriptor.hpp"

namespace pmusim {

/// Private copies of files, so that a rebuild or an edit while pmusim works changes no result. Worker
/// processes inherit them. A file that cannot be copied is held open, which still outlasts its replacement
/// by another file.
class FileSnapshots {
public:
    static FileSnapshots& of_this_process();

    /// Until this is called, take_input() does nothing.
    void enable_for_inputs() { takes_inputs_ = true; }
    /// For a file that the user has named, such as the program. Only the first call for a path copies it.
    void take_input(const std::string& path);
    /// The guest is about to change the file at this canonical path, and must see its own change.
    void release_input(const std::string& path) { inputs_.erase(path); }
    /// The path to open for an input's content. For any other file, that is `path`.
    std::string input_content(const std::string& path) const;
    /// Where the path led when its snapshot was taken, or else where it leads now.
    std::string canonical_path(const std::string& path) const;
    /// As the user named them.
    const std::vector<std::string>& input_paths() const { return input_paths_; }

    /// For a file whose code a recorded process has just mapped. It serves only to name that code.
    void take_code(const std::string& path);
    /// The path to open for the content that was mapped.
    std::string code_content(const std::string& path) const;

private:
    struct Snapshot {
        HostDescriptor content;
        std::string canonical_path;
    };

    using Table = std::map<std::string, std::shared_ptr<const Snapshot>>;

    static std::string content_in(const Table& table, const std::string& path);
    /// Null unless the path leads to a regular file that can be read.
    std::shared_ptr<const Snapshot> take(const std::string& path);

    bool takes_inputs_ = false;
    /// Each is here under the user's path and under its canonical one.
    Table inputs_;
    Table code_;
    std::vector<std::string> input_paths_;
    u64 copied_bytes_ = 0;
};

}  // namespace pmusim
