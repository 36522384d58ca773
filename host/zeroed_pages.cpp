#include "host/zeroed_pages.hpp"

#include <cerrno>
#include <cstring>

#include <sys/mman.h>

#include "base/error.hpp"

namespace pmusim {

ZeroedPages::ZeroedPages(u64 size)
    : data_(static_cast<u8*>(
          mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      size_(size) {
    if (data_ == MAP_FAILED) {
        throw Error("cannot reserve {} bytes of address space: {}", size, std::strerror(errno));
    }
}

ZeroedPages::~ZeroedPages() {
    munmap(data_, size_);
}

}  // namespace pmusim
