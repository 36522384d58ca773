#pragma once

#include "process/files/overlay.hpp"

// These classes are the files and folders that a rerun has open.
namespace pmusim::process {

/// An OverlayFile reads through to the original. Its descriptor is the copy's, which has the size, the
/// position and whatever the rerun has written.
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
    /// Completes bytes that were read from the copy with the parts that only the original has. Returns false
    /// if that fails.
    bool add_original_content(u64 offset, std::span<u8> bytes) const;

    const Overlay& overlay_;
    Overlay::Copy& copy_;
    /// `source_` is the original as the first run left it, and `saved_` has the parts that the first run
    /// overwrote.
    HostDescriptor source_;
    HostDescriptor saved_;
};

/// An OverlayFolder lists the entries of the copy together with those that are only on the host.
class OverlayFolder final : public HostFile {
public:
    OverlayFolder(HostDescriptor descriptor, std::string path, const Overlay& overlay,
                  std::filesystem::path original)
        : HostFile(std::move(descriptor), std::move(path)),
          overlay_(overlay),
          original_(std::move(original)) {}

private:
    std::vector<DirectoryEntry> list_entries() const override;

    const Overlay& overlay_;
    /// This is the host's path of the folder. The guest has another name for it if it is in a sysroot.
    std::filesystem::path original_;
};

}  // namespace pmusim::process
