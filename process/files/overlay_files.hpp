#pragma once

#include "process/files/overlay.hpp"

// The files and folders that a rerun has open.
namespace pmusim::process {

/// The descriptor is the copy's, which has the size, the position and whatever the rerun has written.
class OverlayFile final : public HostFile {
public:
    OverlayFile(HostDescriptor descriptor, std::string path, const Overlay& overlay, Overlay::Copy& copy);

    u64 read(std::span<u8> bytes) override;
    u64 write(std::span<const u8> bytes) override;
    ssize_t load(u64 offset, std::span<u8> bytes) const override;
    ssize_t store(u64 offset, std::span<const u8> bytes) const override;
    void truncate(u64 length) override;
    void allocate(int mode, Extent extent) override;
    u64 seek(i64 offset, int whence) override;

private:
    /// Fills in what the copy lacks of bytes that were read from it. Returns false if that fails.
    bool add_original_content(u64 offset, std::span<u8> bytes) const;

    const Overlay& overlay_;
    Overlay::Copy& copy_;
    /// The original as the first run left it, and the parts that it overwrote.
    HostDescriptor source_;
    HostDescriptor saved_;
};

/// It lists the entries of the copy together with those that are only on the host.
class OverlayFolder final : public HostFile {
public:
    OverlayFolder(HostDescriptor descriptor, std::string path, const Overlay& overlay)
        : HostFile(std::move(descriptor), std::move(path)), overlay_(overlay) {}

private:
    std::vector<DirectoryEntry> list_entries() const override;

    const Overlay& overlay_;
};

}  // namespace pmusim::process
