#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/bits.hpp"
#include "host/destination.hpp"

namespace pmusim {

/// perf appends this to the name of the recording that a new one displaces.
inline constexpr std::string_view backup_suffix = ".old";

/// Writes all the bytes, waiting for room if need be. Returns false, with errno set, if that fails.
bool write_all(int descriptor, std::string_view bytes);

/// Throws an Error that names `path` if it leads to a folder, or to a descriptor that cannot be written.
void check_destination(const std::string& path, const Destination& destination);

/// Writes a file that appears whole or not at all. Until commit(), whatever was at its path is untouched. A
/// descriptor, a device or a pipe gets all the bytes at commit(), after whatever it already has.
class OutputFile {
public:
    struct Options {
        /// If this is set, only the owner may read the file. Otherwise it gets the permissions of the file
        /// that it replaces.
        bool is_private = false;
        /// If this is set, the file that is replaced is kept under a name with `backup_suffix`, unless it is
        /// empty.
        bool keeps_backup = false;
    };

    /// Throws an Error that names the path, if that cannot be written.
    OutputFile(std::string path, Options options);
    explicit OutputFile(std::string path) : OutputFile(std::move(path), Options()) {}
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    // A failure to write shows only at commit(), so that it ends neither the run nor the other outputs.
    void append(std::string_view bytes);
    /// Replaces bytes that were appended before.
    void overwrite(u64 offset, std::string_view bytes);
    u64 size() const { return size_; }
    /// Throws an Error that names the path, if any write has failed.
    void commit();

private:
    void require(bool succeeded) const;
    void open_temporary();
    void open_spool();
    void note_outcome(bool succeeded);
    void rename_into_place();
    void copy_spool_to(int descriptor);

    std::string path_;
    Options options_;
    Destination destination_;
    /// This is empty unless the destination is replaceable.
    std::filesystem::path temporary_path_;
    /// This is the file at `temporary_path_`, or else a nameless spool file. It is null once a write has
    /// failed.
    std::FILE* file_ = nullptr;
    int write_error_ = 0;
    u64 size_ = 0;
};

}  // namespace pmusim
