#include "process/memory/mapped_files.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fcntl.h>

#include "process/common/system_call_error.hpp"

namespace pmusim::process {

class FilePages final : public SharedPages {
public:
    using SharedPages::SharedPages;
    ~FilePages() override { write_back({}); }

    void mark_dirty(u64 offset) override { dirty_.insert(offset); }
    u64 dirty_count() const { return dirty_.size(); }

    /// Uses this descriptor for the file's I/O, unless the present one already allows writing.
    void use_descriptor(const std::shared_ptr<HostFile>& file) {
        if (!writable_) {
            file_ = file;
            writable_ = (file->flags() & (O_ACCMODE | O_APPEND)) == O_RDWR;
        }
    }

    /// Writes the dirty pages in the range to the file. Returns false if the host refuses a write.
    bool write_back(Extent offsets) {
        bool written = true;
        for (auto next = dirty_.lower_bound(page_of(offsets.start));
             next != dirty_.end() && *next < offsets.end;) {
            // A mapping never makes its file longer, and one that changed nothing leaves the file's
            // timestamps alone.
            const u64 offset = *next;
            const u64 frame = frames().at(offset);
            std::array<u8, page_size> stored{};
            const u64 length = read_file(offset, stored);
            const std::span<const u8> mapped = memory().read(frame, length);
            const bool differs = !std::ranges::equal(mapped, std::span(stored).first(length));
            file_->count_write(differs ? length : 0);
            if (differs && file_->store(offset, mapped) < 0) {
                written = false;
                ++next;
            } else {
                next = dirty_.erase(next);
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
        return std::max<ssize_t>(file_->load(offset, bytes), 0);
    }

    std::shared_ptr<HostFile> file_;
    bool writable_ = false;
    /// The pages at these offsets may differ from the file.
    std::set<u64> dirty_;
};

std::shared_ptr<SharedPages> MappedFiles::pages_of(const std::shared_ptr<HostFile>& file) {
    std::shared_ptr<FilePages> pages = files_.find_or_make(id_of(file->status()), frames_);
    pages->use_descriptor(file);
    return pages;
}

void MappedFiles::write_back(const HostFile& file, u64 start, u64 end) const {
    if (const std::shared_ptr<FilePages> pages = find(file)) {
        write_back(*pages, {start, end});
    }
}

void MappedFiles::write_back(SharedPages& pages, Extent offsets) const {
    auto* file_pages = dynamic_cast<FilePages*>(&pages);
    if (file_pages == nullptr) {
        return;
    }
    const u64 dirty_before = file_pages->dirty_count();
    const bool written = file_pages->write_back(offsets);
    if (file_pages->dirty_count() != dirty_before) {
        flush_translations_();
    }
    require(written, EIO);
}

void MappedFiles::reload(const HostFile& file, u64 start, u64 end) const {
    if (const std::shared_ptr<FilePages> pages = find(file)) {
        pages->reload(start, end);
    }
}

void MappedFiles::write_all_back() const {
    for (const auto& [id, entry] : files_.all()) {
        if (const std::shared_ptr<FilePages> pages = entry.lock()) {
            write_back(*pages, {});
        }
    }
}

std::shared_ptr<FilePages> MappedFiles::find(const HostFile& file) const {
    return empty() ? nullptr : files_.find(id_of(file.status()));
}

}  // namespace pmusim::process
