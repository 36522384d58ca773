#include "host/file_snapshots.hpp"

#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

namespace pmusim {
namespace {

/// The copies are in memory, so their total is bounded.
constexpr u64 most_copied_bytes = 256 << 20;

bool copy_content(const HostDescriptor& from, const HostDescriptor& to, off_t size) {
    for (off_t done = 0; done < size;) {
        if (sendfile(to.number(), from.number(), &done, size - done) <= 0) {
            return false;
        }
    }
    return true;
}

}  // namespace

FileSnapshots& FileSnapshots::of_this_process() {
    static FileSnapshots snapshots;
    return snapshots;
}

std::shared_ptr<const FileSnapshots::Snapshot> FileSnapshots::take(const std::string& path) {
    std::error_code failure;
    if (!std::filesystem::is_regular_file(path, failure)) {
        return nullptr;
    }
    HostDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (fstat(file.number(), &status) != 0) {
        return nullptr;
    }
    if (copied_bytes_ + status.st_size <= most_copied_bytes) {
        HostDescriptor copy(memfd_create("snapshot", MFD_CLOEXEC));
        if (copy.is_open() && copy_content(file, copy, status.st_size)) {
            copied_bytes_ += status.st_size;
            return std::make_shared<const Snapshot>(Snapshot{std::move(copy), canonical_path(path)});
        }
    }
    return std::make_shared<const Snapshot>(Snapshot{std::move(file), canonical_path(path)});
}

void FileSnapshots::take_input(const std::string& path) {
    if (!takes_inputs_ || inputs_.contains(path)) {
        return;
    }
    const auto same_file = inputs_.find(canonical_path(path));
    if (const auto snapshot = same_file != inputs_.end() ? same_file->second : take(path)) {
        inputs_[path] = inputs_[snapshot->canonical_path] = snapshot;
        input_paths_.push_back(path);
    }
}

void FileSnapshots::take_code(const std::string& path) {
    if (!code_.contains(path)) {
        const auto input = inputs_.find(path);
        code_[path] = input != inputs_.end() ? input->second : take(path);
    }
}

void FileSnapshots::add_image(const std::string& name, std::string_view content) {
    HostDescriptor file(memfd_create("image", MFD_CLOEXEC));
    if (write(file.number(), content.data(), content.size()) == std::ssize(content)) {
        inputs_[name] = code_[name] = std::make_shared<const Snapshot>(Snapshot{std::move(file), name});
    }
}

std::string FileSnapshots::content_in(const Table& table, const std::string& path) {
    const auto found = table.find(path);
    return found != table.end() && found->second
               ? fmt::format("/proc/self/fd/{}", found->second->content.number())
               : path;
}

std::string FileSnapshots::input_content(const std::string& path) const {
    return content_in(inputs_, path);
}

std::string FileSnapshots::code_content(const std::string& path) const {
    return content_in(code_, path);
}

std::string FileSnapshots::canonical_path(const std::string& path) const {
    if (const auto input = inputs_.find(path); input != inputs_.end()) {
        return input->second->canonical_path;
    }
    // A file that exists only in memory has no canonical path.
    std::error_code failure;
    const std::filesystem::path canonical = std::filesystem::canonical(path, failure);
    return failure ? std::filesystem::absolute(path, failure) : canonical;
}

}  // namespace pmusim
