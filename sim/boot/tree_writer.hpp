#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/bits.hpp"

namespace pmusim {

/// Writes a flattened device tree, from its root down. A node's properties come before its children.
class TreeWriter {
public:
    /// The other functions throw if the tree outgrows `capacity` bytes.
    explicit TreeWriter(std::size_t capacity);

    void begin(const std::string& node);
    void end();

    void bytes(const char* name, std::span<const u8> value);
    void flag(const char* name) { bytes(name, {}); }
    void text(const char* name, const std::string& value) { texts(name, {value}); }
    void texts(const char* name, const std::vector<std::string>& values);
    void cell(const char* name, u32 value) { cells(name, {value}); }
    void cells(const char* name, const std::vector<u32>& values);
    /// Writes each value as two cells.
    void wide_cells(const char* name, const std::vector<u64>& values);

    std::vector<u8> finish();

private:
    std::vector<u8> tree_;
};

}  // namespace pmusim
