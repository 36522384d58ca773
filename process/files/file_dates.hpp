#pragma once

#include <array>
#include <ctime>
#include <map>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "process/files/file_id.hpp"

namespace pmusim::process {

/// Gives the files that guests change the dates of the guests' clock.
///
/// The dates are kept here, for one run, and the host's files get the host's own. So tools on the host, and
/// later runs, see the changes in their true order. The guests' clock starts later than the date of any real
/// file, so the files that they have not changed keep their dates and are older.
///
/// Paths are those that the host's calls are given. There is one instance for each pmusim process.
class FileDates {
public:
    /// These are the dates of access and of modification, as utimensat takes them.
    using Pair = std::array<timespec, 2>;

    static FileDates& of_this_process();
    /// Returns the id of the file at a path, without following a link of the guest's.
    static std::optional<FileId> id_at(const std::string& path);

    /// Changes from now on get this time since boot. Models Linux's `current_time`.
    void set_time(Nanoseconds since_boot);

    // Each of these must be called after the change has succeeded.
    /// A file, folder or link has been made at the path.
    void note_created(const std::string& path);
    /// A file with no name has been made.
    void note_created(int descriptor);
    /// The directory entry has been added, removed or replaced.
    void note_entry_changed(const std::string& path);
    void note_content_changed(int descriptor);
    void note_attributes_changed(std::optional<FileId> id);

    /// Does what utimensat does. Throws a SystemCallError.
    void set_dates(const std::string& path, const Pair& dates);

    /// Converts a status from the host to the one that the guest should see.
    struct stat as_guest_sees(const struct stat& on_host) const;

private:
    struct Dates {
        std::optional<timespec> accessed;
        std::optional<timespec> modified;
        timespec changed{};
    };

    void note_modified(FileId id);
    timespec date_for_host(timespec date) const;

    timespec now_{};
    std::map<FileId, Dates> dates_;
};

}  // namespace pmusim::process
