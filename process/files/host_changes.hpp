#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>

#include <sys/stat.h>

#include "base/bits.hpp"
#include "host/host_descriptor.hpp"

namespace pmusim::process {

class HostFile;
class Overlay;
class UndoLog;

/// Says what a system call is about to change.
enum class Change : u8 {
    /// The call changes the owner, mode, timestamps or link count of the file at the path.
    attributes,
    /// The call creates, removes or replaces the directory entry.
    entry,
    /// The call renames the directory entry, and so moves everything below it.
    tree,
};

/// Lets a guest be run again as it ran the first time, without doing anything to the host twice.
///
/// The first run saves its standard input and keeps an UndoLog. A rerun sees the files through an Overlay.
/// Any other run goes straight to the host. There is one instance for each pmusim process.
class HostChanges {
public:
    static HostChanges& of_this_process();
    ~HostChanges();

    /// Starts logging for the first run. `store` is an empty folder. This process must outlive the reruns,
    /// which read removed files through its descriptors.
    void keep_originals(const std::filesystem::path& store);
    /// Returns why the first run cannot be repeated, if it cannot.
    std::optional<std::string> rerun_blocker() const;
    /// Sets up the overlay for a rerun. `store` is the folder that the first run used.
    void begin_rerun(const std::filesystem::path& store);
    bool is_rerun() const { return overlay_ != nullptr; }
    static std::filesystem::path kept_input(const std::filesystem::path& store) { return store / "input"; }

    void input_was_read(std::span<const u8> bytes);
    /// Records that guests have both ends of a named pipe, so that a rerun gets a private pipe at that path.
    void note_guests_pipe(const std::string& pipe);

    // Each of these returns the host path to use for a guest's path. The guest's path must be absolute, and
    // have no symbolic link before its last component.
    std::string path_for_lookup(const std::string& path);
    std::string path_for_exec(const std::string& path);
    std::string path_for_change(const std::string& path, Change change);
    std::string path_for_open(const std::string& path, int flags);
    /// Wraps a descriptor, opened at what path_for_open() returned for `path`, as the guest's file `name`.
    std::shared_ptr<HostFile> open_file(HostDescriptor descriptor, const std::string& path,
                                        const std::string& name, int flags);
    /// Converts a status from the host to the one that the guest should see. Only a rerun changes it.
    struct stat with_original_status(const struct stat& status) const;

    /// Records that a guest is about to create, remove or replace this entry of its sysroot. For the rest of
    /// the run, the host's files of that name and below it are hidden.
    void claim(const std::filesystem::path& entry) { claims_.insert(entry); }
    bool is_claimed(const std::filesystem::path& path) const;
    bool has_claim_within(const std::filesystem::path& folder) const;

private:
    HostChanges();

    /// Returns the path of the file behind a link in /proc/self/fd, or nothing if that file has no name. Any
    /// other path is only normalized.
    static std::optional<std::filesystem::path> real_name(const std::string& path);
    void keep_before_open(const std::string& path, int flags);

    std::unique_ptr<UndoLog> undo_log_;
    std::unique_ptr<Overlay> overlay_;
    std::ofstream input_;
    std::set<std::filesystem::path> claims_;
};

}  // namespace pmusim::process
