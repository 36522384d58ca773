#include "cores/memory/physical_memory.hpp"

namespace pmusim {

PhysicalMemory::PhysicalMemory(u64 base, std::span<u8> bytes)
    : base_(base), bytes_(bytes), code_pages_(bytes.size() >> page_shift) {}

std::span<u8> PhysicalMemory::modify(u64 address, u64 length) {
    if (holds_code(address)) {
        code_pages_[page_index(address)] = false;
        for (CodeObserver* observer : observers_) {
            observer->code_page_changes(page_of(address));
        }
    }
    return bytes_.subspan(address - base_, length);
}

void PhysicalMemory::mark_as_code(u64 address) {
    if (!holds_code(address)) {
        code_pages_[page_index(address)] = true;
        for (CodeObserver* observer : observers_) {
            observer->page_became_code(page_of(address));
        }
    }
}

}  // namespace pmusim
