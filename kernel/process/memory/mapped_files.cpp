#include "kernel/process/memory/mapped_files.hpp"

#include <algorithm>
#include <array>

#include <fcntl.h>

#include "kernel/process/system_call_error.hpp"

namespace pmusim::process {

class FilePages final : public SharedPages {
public:
    using SharedPages::SharedPages;
    ~FilePages() override { write_back(0, ~u64{0}); }

    /// Keeps the descriptor that has the most rights.
    void reach_through(const std::shared_ptr<HostFile>& file) {
        if (!writable_) {
            file_ = file;
            writable_ = (file->flags() & (O_ACCMODE | O_APPEND)) == O_RDWR;
        }
    }

    /// Returns false if the host refuses.
    bool write_back(u64 start, u64 end) const {
        bool written = true;
        for (auto next = frames().lower_bound(page_of(start));
             writable_ && next != frames().end() && next->first < end; ++next) {
            // A mapping never makes its file longer, and one that was only read leaves its date alone.
            const auto& [offset, frame] = *next;
            std::array<u8, page_size> stored{};
            const u64 length = read_file(offset, stored);
            const std::span<const u8> mapped = memory().read(frame, length);
            if (!std::ranges::equal(mapped, std::span(stored).first(length))) {
                file_->count_write(length);
                written &= pwrite(file_->descriptor(), mapped.data(), length, offset) >= 0;
            }
        }
        return written;
    }

    void reload(u64 start, u64 end) {
        for (auto next = frames().lower_bound(page_of(start)); next != frames().end() && next->first < end;
             ++next) {
            const auto& [offset, frame] = *next;
            const u64 first = std::max(offset, start);
            const std::span<u8> bytes =
                memory().modify(frame + (first - offset), std::min(offset + page_size, end) - first);
            std::ranges::fill(bytes.subspan(read_file(first, bytes)), 0);
        }
    }

private:
    bool fill(u64 offset, std::span<u8> page) const override { return read_file(offset, page) != 0; }

    u64 read_file(u64 offset, std::span<u8> bytes) const {
        return std::max<ssize_t>(pread(file_->descriptor(), bytes.data(), bytes.size(), offset), 0);
    }

    std::shared_ptr<HostFile> file_;
    bool writable_ = false;
};

std::shared_ptr<SharedPages> MappedFiles::pages_of(const std::shared_ptr<HostFile>& file) {
    std::erase_if(files_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<FilePages> pages = find(*file);
    if (!pages) {
        pages = std::make_shared<FilePages>(frames_);
        files_[identity_of(*file)] = pages;
    }
    pages->reach_through(file);
    return pages;
}

void MappedFiles::write_back(const HostFile& file, u64 start, u64 end) const {
    if (const std::shared_ptr<FilePages> pages = find(file)) {
        require(pages->write_back(start, end), EIO);
    }
}

void MappedFiles::reload(const HostFile& file, u64 start, u64 end) const {
    if (const std::shared_ptr<FilePages> pages = find(file)) {
        pages->reload(start, end);
    }
}

void MappedFiles::write_all_back() const {
    for (const auto& [identity, entry] : files_) {
        if (const std::shared_ptr<FilePages> pages = entry.lock()) {
            require(pages->write_back(0, ~u64{0}), EIO);
        }
    }
}

MappedFiles::Identity MappedFiles::identity_of(const HostFile& file) {
    struct stat status{};
    host_result(fstat(file.descriptor(), &status));
    return {status.st_dev, status.st_ino};
}

std::shared_ptr<FilePages> MappedFiles::find(const HostFile& file) const {
    const auto found = files_.empty() ? files_.end() : files_.find(identity_of(file));
    return found != files_.end() ? found->second.lock() : nullptr;
}

}  // namespace pmusim::process
