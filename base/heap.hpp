#pragma once

// Page faults would take a quarter of the start-up, so the part of the heap that every run fills is asked for
// in huge pages. A host that has none ignores that.

namespace pmusim {

/// Before anything has been allocated.
void prepare_heap();

/// Before the first SystemC thread: its stack is large and mostly unused, and has a guard page.
void keep_stacks_off_heap();

}  // namespace pmusim
