#pragma once

#include <functional>
#include <map>
#include <memory>

#include "process/files/file_id.hpp"
#include "process/files/open_file.hpp"

namespace pmusim::process {

class HostWaits;

/// Holds a process's file descriptors. Their numbers are the guest's own, so a guest cannot reach a file of
/// the simulator through one.
class FileTable {
public:
    struct Entry {
        std::shared_ptr<OpenFile> file;
        bool close_on_exec = false;
    };

    static constexpr u64 default_limit = 1024;

    FileTable() = default;
    /// Starts with copies of the simulator's standard input, output and error.
    explicit FileTable(HostWaits& host_waits);
    /// As with fork, the copy has no record locks.
    FileTable(const FileTable& other) : state_(other.copy_state()), limit_(other.limit_) {}
    FileTable(FileTable&&) = default;

    /// Makes this table and `other` one, as CLONE_FILES does. Each keeps its own limit.
    void share(const FileTable& other) { state_ = other.state_; }
    /// Gives this table a copy of its own, if it is shared.
    void unshare();

    bool is_open(int number) const { return state_->entries.contains(number); }
    const std::map<int, Entry>& entries() const { return state_->entries; }
    /// Throws EBADF if the descriptor is not open.
    Entry& at(int number);
    /// Installs the entry at the lowest free number from `lowest` on, and returns it. Throws EMFILE at the
    /// limit.
    int add(const Entry& entry, int lowest = 0);
    void replace(int number, const Entry& entry);
    void close(int number);
    void close_all();
    void close_for_exec();

    /// Returns the process's record locks on a file, or null. Closing any descriptor of that file releases
    /// them.
    std::shared_ptr<LockOwner>& locks_on(FileId file) { return state_->record_locks[file]; }

    /// Returns how many more descriptors can be opened.
    u64 room() const;
    u64 limit() const { return limit_; }
    void set_limit(u64 limit) { limit_ = limit; }

private:
    struct State {
        std::map<int, Entry> entries;
        /// Every number below this one is open.
        int first_free = 0;
        std::map<FileId, std::shared_ptr<LockOwner>> record_locks;
    };

    std::shared_ptr<State> copy_state() const;

    std::shared_ptr<State> state_ = std::make_shared<State>();
    u64 limit_ = default_limit;
};

/// Makes a standard input that is a regular file look like a pipe. `fill` writes the file's content, and is
/// called only if the guest reads it.
void treat_standard_input_as_pipe(std::function<void()> fill);

}  // namespace pmusim::process
