#include "process/files/overlay_files.hpp"

#include <algorithm>

#include <dirent.h>
#include <fcntl.h>

#include "process/common/system_call_error.hpp"

namespace pmusim::process {

OverlayFile::OverlayFile(HostDescriptor descriptor, std::string path, const Overlay& overlay,
                         Overlay::Copy& copy)
    : HostFile(std::move(descriptor), std::move(path)),
      overlay_(overlay),
      copy_(copy),
      // If the original was saved whole, another file may now have its name. That could be a pipe, so the
      // open must not block.
      source_(open(copy.original.source.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)),
      saved_(open(overlay.saved_content(copy).c_str(), O_RDONLY | O_CLOEXEC)) {}

bool OverlayFile::add_original_content(u64 offset, std::span<u8> bytes) const {
    bool succeeded = true;
    // A short read leaves the zeros of the copy's hole, and those are what a hole at the end stands for.
    const auto read_from = [&](const HostDescriptor& file, const std::vector<Extent>& extents) {
        for (const Extent& part : extents) {
            succeeded &= pread(file.number(), &bytes[part.start - offset], part.size(), part.start) >= 0;
        }
    };
    for (const Extent& gap : copy_.own_content.gaps_in({offset, offset + bytes.size()})) {
        read_from(saved_, copy_.original.saved.parts_in(gap));
        read_from(source_, copy_.original.saved.gaps_in(gap));
    }
    return succeeded;
}

u64 OverlayFile::read(std::span<u8> bytes) {
    const u64 length = HostFile::read(bytes);
    require(add_original_content(seek(0, SEEK_CUR) - length, bytes.first(length)), EIO);
    return length;
}

ssize_t OverlayFile::load(u64 offset, std::span<u8> bytes) const {
    const ssize_t length = HostFile::load(offset, bytes);
    return length <= 0 || add_original_content(offset, bytes.first(length)) ? length : -1;
}

u64 OverlayFile::write(std::span<const u8> bytes) {
    const u64 length = HostFile::write(bytes);
    const u64 end = seek(0, SEEK_CUR);
    copy_.own_content.add({end - length, end});
    return length;
}

ssize_t OverlayFile::store(u64 offset, std::span<const u8> bytes) const {
    const ssize_t length = HostFile::store(offset, bytes);
    // With O_APPEND the bytes have gone to the end, and everything beyond the original's size already belongs
    // to the copy.
    if (length > 0 && (flags() & O_APPEND) == 0) {
        copy_.own_content.add({offset, offset + length});
    }
    return length;
}

void OverlayFile::truncate(u64 length) {
    HostFile::truncate(length);
    copy_.own_content.add({length});
}

void OverlayFile::allocate(int mode, Extent extent) {
    if (moves_content(mode)) {
        overlay_.complete(copy_);
    }
    HostFile::allocate(mode, extent);
    copy_.own_content.add(extent_changed_by_fallocate(mode, extent));
}

u64 OverlayFile::seek(i64 offset, int whence) {
    if (whence != SEEK_DATA && whence != SEEK_HOLE) {
        return HostFile::seek(offset, whence);
    }
    // Each part of the file has its holes where the file that it is read from has them.
    const auto size = static_cast<u64>(status().st_size);
    require(static_cast<u64>(offset) < size, ENXIO);
    for (Extent rest{static_cast<u64>(offset), size}; rest.start < size;) {
        int holder = source_.number();
        u64 end = size;
        for (const auto& [set, file] : {std::pair(&copy_.original.saved, saved_.number()),
                                        std::pair(&copy_.own_content, descriptor())}) {
            if (const std::optional<Extent> next = set->first_in(rest); next && next->start <= rest.start) {
                holder = file;
                end = std::min(next->end, size);
            } else if (next) {
                end = std::min(end, next->start);
            }
        }
        // Beyond the end of the holder there is only a hole.
        const off_t found = lseek(holder, static_cast<off_t>(rest.start), whence);
        if (found >= 0 ? static_cast<u64>(found) < end : whence == SEEK_HOLE) {
            return HostFile::seek(std::max(found, static_cast<off_t>(rest.start)), SEEK_SET);
        }
        rest.start = end;
    }
    require(whence == SEEK_HOLE, ENXIO);
    return HostFile::seek(0, SEEK_END);
}

std::vector<DirectoryEntry> OverlayFolder::list_entries() const {
    std::vector<DirectoryEntry> entries = overlay_.entries_on_host(original_);
    for (DirectoryEntry& entry : list_folder(descriptor(), ".")) {
        struct stat status{};
        host_result(fstatat(descriptor(), entry.name.c_str(), &status, AT_SYMLINK_NOFOLLOW));
        status = overlay_.with_original_status(status);
        entries.push_back({std::move(entry.name), status.st_ino, static_cast<u8>(IFTODT(status.st_mode))});
    }
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
}

}  // namespace pmusim::process
