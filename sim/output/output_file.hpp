#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/bits.hpp"

namespace pmusim {

/// A file that appears whole or not at all. Until commit(), whatever was at its path is untouched.
/// Every failure throws an Error that names the path.
class OutputFile {
public:
    /// Fails at once if the path cannot be written.
    explicit OutputFile(std::string path);
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    void append(std::string_view bytes);
    /// Replaces bytes that were appended before.
    void overwrite(u64 offset, std::string_view bytes);
    u64 size() const { return size_; }
    void commit();

private:
    void require(bool succeeded) const;
    void copy_to_device();

    std::string path_;
    /// The regular file that `path_` leads to. Both are empty if it is a device or a pipe, which is never
    /// replaced.
    std::filesystem::path target_;
    std::filesystem::path draft_;
    std::FILE* file_ = nullptr;
    u64 size_ = 0;
};

}  // namespace pmusim
