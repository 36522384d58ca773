#pragma once

#include <utility>

#include <sys/stat.h>

namespace pmusim::process {

/// The device and inode numbers identify a file, whatever path or descriptor leads to it.
using FileId = std::pair<dev_t, ino_t>;

inline FileId id_of(const struct stat& status) {
    return {status.st_dev, status.st_ino};
}

}  // namespace pmusim::process
