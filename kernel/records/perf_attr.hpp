#pragma once

#include <bit>

#include <linux/perf_event.h>

#include "kernel/common/event_attributes.hpp"

namespace pmusim {

/// Returns the attributes that the perf core acts on. A call chain is found by frame pointers, as in Linux.
EventAttributes to_event_attributes(const perf_event_attr& attr);
/// Returns the structure that perf would pass for the event, in the host's layout and with its size.
perf_event_attr to_perf_attr(const EventAttributes& event);

/// Sets the word of bit fields that follows `read_format`. `flags` is that word as a machine of `byte_order`
/// reads it. A big-endian ABI allocates bit fields from the highest bit down.
void set_attr_flags(perf_event_attr& attr, u64 flags, std::endian byte_order);
inline constexpr u64 attr_flags_offset = offsetof(perf_event_attr, read_format) + sizeof(u64);

}  // namespace pmusim
