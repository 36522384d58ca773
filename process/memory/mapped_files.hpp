#pragma once

#include <functional>
#include <memory>

#include "process/files/open_file.hpp"
#include "process/files/shared_by_file.hpp"
#include "process/memory/shared_pages.hpp"

namespace pmusim::process {

class FilePages;

/// The host's files that have shared mappings. Their pages are copies in simulated RAM, and the dirty ones go
/// back to the file when it is read, on request, and when the last mapping ends.
class MappedFiles {
public:
    /// `forget_translations` makes every core ask the page tables before its next write, which is how a page
    /// that has been cleaned is seen to become dirty again.
    MappedFiles(FrameAllocator& frames, std::function<void()> forget_translations)
        : frames_(frames), forget_translations_(std::move(forget_translations)) {}

    /// The same for every descriptor of one file.
    std::shared_ptr<SharedPages> pages_of(const std::shared_ptr<HostFile>& file);

    bool empty() const { return files_.all().empty(); }
    /// Before a range of the file is read.
    void write_back(const HostFile& file, u64 start = 0, u64 end = ~u64{0}) const;
    /// After it has been written or cut off.
    void reload(const HostFile& file, u64 start, u64 end = ~u64{0}) const;
    /// For msync. It does nothing unless the pages are a file's.
    void write_back(SharedPages& pages, Extent offsets) const;
    void write_all_back() const;

private:
    /// Null if the file is not mapped.
    std::shared_ptr<FilePages> find(const HostFile& file) const;

    FrameAllocator& frames_;
    std::function<void()> forget_translations_;
    SharedByFile<FilePages> files_;
};

}  // namespace pmusim::process
