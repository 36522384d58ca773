#include "process/files/file_dates.hpp"

#include <fcntl.h>

#include "process/common/clocks.hpp"
#include "process/common/system_call_error.hpp"
#include "process/files/host_changes.hpp"
#include "process/files/host_path.hpp"

namespace pmusim::process {
namespace {

/// A date that a guest sets this close to its own time is taken to come from its clock.
constexpr time_t reach_of_clock = time_t{365} * 24 * 60 * 60;

/// Resolving a path has already followed the guest's links, but the host's link to an open file must be
/// followed.
int flags_for(const std::string& path) {
    return is_by_descriptor(path) ? 0 : AT_SYMLINK_NOFOLLOW;
}

}  // namespace

FileDates& FileDates::of_this_process() {
    static FileDates dates;
    return dates;
}

std::optional<FileId> FileDates::id_at(const std::string& path) {
    struct stat status{};
    return fstatat(AT_FDCWD, path.c_str(), &status, flags_for(path)) == 0 ? std::optional(id_of(status))
                                                                          : std::nullopt;
}

void FileDates::set_time(Nanoseconds since_boot) {
    const Nanoseconds date = realtime_at_boot + since_boot;
    now_ = {static_cast<time_t>(date / nanoseconds_per_second),
            static_cast<long>(date % nanoseconds_per_second)};
}

void FileDates::note_created(const std::string& path) {
    if (const std::optional<FileId> id = id_at(path)) {
        dates_[*id] = {now_, now_, now_};
    }
    note_entry_changed(path);
}

void FileDates::note_created(int descriptor) {
    if (struct stat status{}; fstat(descriptor, &status) == 0) {
        dates_[id_of(status)] = {now_, now_, now_};
    }
}

void FileDates::note_entry_changed(const std::string& path) {
    if (const std::optional<FileId> folder = id_at(normalized(path).parent_path())) {
        note_modified(*folder);
    }
}

void FileDates::note_content_changed(int descriptor) {
    if (struct stat status{}; fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        note_modified(id_of(status));
    }
}

void FileDates::note_attributes_changed(std::optional<FileId> id) {
    if (id) {
        dates_[*id].changed = now_;
    }
}

void FileDates::note_modified(FileId id) {
    Dates& dates = dates_[id];
    dates.modified = dates.changed = now_;
}

timespec FileDates::date_for_host(timespec date) const {
    if (date.tv_sec > now_.tv_sec - reach_of_clock && date.tv_sec < now_.tv_sec + reach_of_clock) {
        timespec host_now{};
        clock_gettime(CLOCK_REALTIME_COARSE, &host_now);
        const bool is_valid = date.tv_nsec >= 0 && date.tv_nsec < static_cast<long>(nanoseconds_per_second);
        // The host's fraction keeps a copy of a new file's date from lying in the host's future.
        return {host_now.tv_sec + (date.tv_sec - now_.tv_sec), is_valid ? host_now.tv_nsec : date.tv_nsec};
    }
    return date;
}

void FileDates::set_dates(const std::string& path, const Pair& dates) {
    struct stat status{};
    host_result(fstatat(AT_FDCWD, path.c_str(), &status, flags_for(path)));
    const struct stat before = as_guest_sees(status);
    const Pair for_host = {date_for_host(dates[0]), date_for_host(dates[1])};
    host_result(utimensat(AT_FDCWD, path.c_str(), for_host.data(), flags_for(path)));
    const auto choose = [&](timespec wanted, timespec old) {
        if (wanted.tv_nsec == UTIME_OMIT) {
            return old;
        }
        return wanted.tv_nsec == UTIME_NOW ? now_ : wanted;
    };
    dates_[id_of(status)] = {choose(dates[0], before.st_atim), choose(dates[1], before.st_mtim), now_};
}

struct stat FileDates::as_guest_sees(const struct stat& on_host) const {
    struct stat status = HostChanges::of_this_process().with_original_status(on_host);
    const auto found = dates_.find(id_of(on_host));
    const Dates dates = found != dates_.end() ? found->second : Dates{.changed = status.st_ctim};
    status.st_ctim = dates.changed;
    status.st_mtim = dates.modified.value_or(status.st_mtim);
    // The host's date of access moves when a guest reads the file, so it would make two runs differ.
    status.st_atim = dates.accessed.value_or(status.st_mtim);
    return status;
}

}  // namespace pmusim::process
