#include "kernel/process/files/host_changes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/host_use.hpp"
#include "kernel/process/files/host_path.hpp"
#include "kernel/process/system_call_error.hpp"

namespace pmusim::process {
namespace {

namespace fs = std::filesystem;

constexpr const char* originals_name = "originals";
constexpr const char* list_name = "changed";

}  // namespace

HostChanges& HostChanges::of_this_process() {
    static HostChanges changes;
    return changes;
}

void HostChanges::keep_originals(const fs::path& store) {
    mode_ = Mode::keeping;
    copies_ = store / originals_name;
    fs::create_directory(copies_);
    list_.open(store / list_name);
    input_.open(kept_input(store));
}

void HostChanges::rehearse(const fs::path& store) {
    mode_ = Mode::rehearsing;
    copies_ = store / std::to_string(getpid());
    fs::remove_all(copies_);
    fs::copy(store / originals_name, copies_, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    std::ifstream list(store / list_name);
    for (std::string path; std::getline(list, path, '\0');) {
        changed_.insert(path);
    }
}

void HostChanges::input_was_read(std::span<const u8> bytes) {
    const auto* letters = reinterpret_cast<const char*>(bytes.data());
    if (mode_ != Mode::keeping) {
        return;
    }
    HostUse::of_this_process().count_written(bytes.size());
    if (!input_.write(letters, static_cast<std::streamsize>(bytes.size())).flush()) {
        obstacle_ = "there was no room to keep its input";
    }
}

fs::path HostChanges::place_to_look(const fs::path& path) const {
    return mode_ == Mode::rehearsing && is_covered(tidied(path)) ? copies_ / tidied(path).relative_path()
                                                                 : path;
}

std::string HostChanges::place_to_change(const std::string& path) {
    if (mode_ == Mode::direct || obstacle_) {
        return path;
    }
    // A descriptor's file may have no name, and then nobody else can see it change.
    std::error_code nameless;
    const bool by_descriptor = path.starts_with("/proc/self/fd/");
    const std::string name = by_descriptor ? fs::canonical(path, nameless).native() : path;
    if (nameless || name.starts_with((copies_ / "").native()) || (by_descriptor && fs::is_other(name))) {
        return path;
    }
    try {
        copy(tidied(name));
    } catch (const std::exception& failure) {
        require(mode_ == Mode::keeping, EROFS);
        obstacle_ = failure.what();
    }
    return mode_ == Mode::keeping ? path : copies_.native() + name;
}

std::string HostChanges::place_to_open(const std::string& path, int flags) {
    std::error_code ignored;
    const fs::file_status status = mode_ == Mode::direct ? fs::file_status() : fs::status(path, ignored);
    if (fs::is_other(status)) {
        // What is read from a pipe or a terminal is gone, and what is written cannot be taken back.
        const bool is_inert = path == "/dev/zero" || path == "/dev/random" || path == "/dev/urandom";
        return mode_ == Mode::rehearsing && !is_inert ? "/dev/null" : path;
    }
    const bool changes = (flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC)) != 0;
    return changes && !fs::is_directory(status) ? place_to_change(path) : path;
}

bool HostChanges::is_covered(fs::path path) const {
    for (; path.has_relative_path(); path = path.parent_path()) {
        if (changed_.contains(path)) {
            return true;
        }
    }
    return false;
}

void HostChanges::copy(const fs::path& path) {
    if (is_covered(path)) {
        return;
    }
    const fs::file_status status = fs::symlink_status(path);
    if (fs::is_other(status) || (fs::is_directory(status) && !fs::is_empty(path))) {
        throw Error("it changed {}, which is neither a file nor an empty folder", path.native());
    }
    const fs::path copied = copies_ / path.relative_path();
    fs::create_directories(copied.parent_path());
    if (fs::exists(status)) {
        fs::copy(path, copied, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    }
    changed_.insert(path);
    if (mode_ == Mode::keeping && !(list_ << path.native() << '\0').flush()) {
        throw Error("there was no room to keep the files that it changed");
    }
}

}  // namespace pmusim::process
