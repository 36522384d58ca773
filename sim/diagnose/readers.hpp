#pragma once

// There is one reader for each kind of file. `name` is the file's name as it was typed, for messages. A
// reader throws an Error that names the cause if its input is damaged, and may be called for several files in
// turn.

#include <string>
#include <string_view>

#include "sim/diagnose/observations.hpp"

namespace pmusim::diagnose {

/// Reads a file of any kind, which is told by its content. The name "-" stands for standard input.
void read_file(const std::string& name, Observations& into);

/// Reads a perf.data that is already in memory.
Recording read_recording(std::string_view bytes, const std::string& name);

// read_file() offers any other file of up to this size to the following readers, in their order. Each returns
// false, and changes nothing, if the bytes are not of its kind.
inline constexpr std::size_t largest_file_in_memory = std::size_t{32} << 20;

/// Reads a flattened device tree. device_tree.cpp defines this.
bool read_device_tree(std::string_view bytes, const std::string& name, Observations& into);

/// Reads the probe's archive, compressed or not. probe_archive.cpp defines this.
bool read_probe_archive(std::string_view bytes, const std::string& name, Observations& into);

/// Reads pasted text in any encoding, and returns false if it knows no part of it. text/ defines this.
bool read_text(std::string_view bytes, const std::string& name, Observations& into);

}  // namespace pmusim::diagnose
