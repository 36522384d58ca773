#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include <sys/stat.h>

#include "base/bits.hpp"
#include "host/host_descriptor.hpp"

namespace pmusim::process {

class HostFile;
class Overlay;
class UndoLog;

/// What a call is about to change.
enum class Change : u8 {
    /// It changes the owner, mode, dates or number of links of what is at the path.
    attributes,
    /// It makes, removes or replaces the name.
    entry,
    /// It moves the name, and with it all that is below.
    tree,
};

/// Lets a guest be run again as it ran the first time, without doing anything to the host twice.
///
/// The first run keeps its standard input and an UndoLog. A rerun sees the files through an Overlay. Any
/// other run goes straight to the host. The host is the process's, and so is this.
class HostChanges {
public:
    static HostChanges& of_this_process();
    ~HostChanges();

    /// For the first run. `store` is an empty folder. The process must live for as long as the reruns do.
    void keep_originals(const std::filesystem::path& store);
    /// Why the first run cannot be repeated, if it cannot.
    std::optional<std::string> obstacle() const;
    /// For a later run, with the store of the first.
    void begin_rerun(const std::filesystem::path& store);
    bool is_rerun() const { return overlay_ != nullptr; }
    static std::filesystem::path kept_input(const std::filesystem::path& store) { return store / "input"; }

    void input_was_read(std::span<const u8> bytes);
    /// Guests have both ends of a named pipe, so a rerun needs one of its own there.
    void guests_met_at(const std::string& pipe);

    // Each of these gives the host's path for a guest's absolute path that has no symbolic link before its
    // last part.
    std::string place_to_look(const std::string& path);
    std::string place_to_execute(const std::string& path);
    std::string place_to_change(const std::string& path, Change change);
    std::string place_to_open(const std::string& path, int flags);
    /// The guest's file, for a descriptor of what place_to_open() returned.
    std::shared_ptr<HostFile> open_file(HostDescriptor descriptor, const std::string& name, int flags);
    /// What the guest is to see of a status from the host.
    struct stat as_first_found(const struct stat& status) const;

private:
    HostChanges();

    /// The path of the file that a path in /proc/self/fd stands for, if it has a name. Any other is only
    /// tidied.
    static std::optional<std::filesystem::path> name_behind(const std::string& path);
    void keep_before_open(const std::string& path, int flags);

    std::unique_ptr<UndoLog> undo_log_;
    std::unique_ptr<Overlay> overlay_;
    std::ofstream input_;
};

}  // namespace pmusim::process
