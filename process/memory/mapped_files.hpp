#pragma once

#include <functional>
#include <memory>

#include "process/files/open_file.hpp"
#include "process/files/shared_by_file.hpp"
#include "process/memory/shared_pages.hpp"

namespace pmusim::process {

class FilePages;

/// Tracks the host files that have shared mappings. Their pages are copies in simulated RAM, and the dirty
/// ones go back to the file when it is read, on request, and when the last mapping ends.
class MappedFiles {
public:
    /// `flush_translations` makes every core consult the page tables before its next write, which is how a
    /// page that has been cleaned is seen to become dirty again.
    MappedFiles(FrameAllocator& frames, std::function<void()> flush_translations)
        : frames_(frames), flush_translations_(std::move(flush_translations)) {}

    /// Returns the file's pages, which are the same for every descriptor of that file.
    std::shared_ptr<SharedPages> pages_of(const std::shared_ptr<HostFile>& file);

    bool empty() const { return files_.all().empty(); }
    /// Writes dirty pages back. It must be called before that range of the file is read.
    void write_back(const HostFile& file, u64 start = 0, u64 end = ~u64{0}) const;
    /// Refreshes mapped pages from the file. It must be called after that range has been written or
    /// truncated.
    void reload(const HostFile& file, u64 start, u64 end = ~u64{0}) const;
    /// Writes dirty pages back for msync. It does nothing unless the pages belong to a file.
    void write_back(SharedPages& pages, Extent offsets) const;
    void write_all_back() const;

private:
    /// Returns null if the file is not mapped.
    std::shared_ptr<FilePages> find(const HostFile& file) const;

    FrameAllocator& frames_;
    std::function<void()> flush_translations_;
    SharedByFile<FilePages> files_;
};

}  // namespace pmusim::process
