#include "base/heap.hpp"

#include <cstdlib>

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.hpp"

namespace pmusim {
namespace {

constexpr int huge_page_bytes = 2 << 20;
constexpr int usual_heap_bytes = 4 * huge_page_bytes;
constexpr int stack_bytes = 1 << 20;

}  // namespace

void prepare_heap() {
    // The first allocation, which makes the heap, must lie just below the huge pages, as it touches its own.
    const auto end = reinterpret_cast<std::uintptr_t>(sbrk(0));
    const std::intptr_t small_page_bytes = getpagesize();
    sbrk(static_cast<std::intptr_t>(align_up(end + small_page_bytes, huge_page_bytes) - end) -
         small_page_bytes);
    void* const start = static_cast<u8*>(sbrk(0)) + small_page_bytes;
    mallopt(M_MMAP_THRESHOLD, usual_heap_bytes);
    mallopt(M_TOP_PAD, usual_heap_bytes);
    void* volatile first = std::malloc(1);
    madvise(start, usual_heap_bytes, MADV_HUGEPAGE);
    std::free(first);
}

void keep_stacks_off_heap() {
    mallopt(M_MMAP_THRESHOLD, stack_bytes);
}

}  // namespace pmusim
