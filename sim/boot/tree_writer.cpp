#include "sim/boot/tree_writer.hpp"

#include <libfdt.h>

#include "base/error.hpp"

namespace pmusim {
namespace {

void check(int result) {
    if (result < 0) {
        throw Error("cannot make the device tree: {}", fdt_strerror(result));
    }
}

template <typename Number>
std::vector<u8> big_endian(const std::vector<Number>& values) {
    std::vector<u8> bytes;
    for (const Number value : values) {
        for (std::size_t byte = sizeof value; byte-- > 0;) {
            bytes.push_back(static_cast<u8>(value >> (8 * byte)));
        }
    }
    return bytes;
}

}  // namespace

TreeWriter::TreeWriter(std::size_t capacity) : tree_(capacity) {
    check(fdt_create(tree_.data(), static_cast<int>(capacity)));
    check(fdt_finish_reservemap(tree_.data()));
    begin("");
}

void TreeWriter::begin(const std::string& node) {
    check(fdt_begin_node(tree_.data(), node.c_str()));
}

void TreeWriter::end() {
    check(fdt_end_node(tree_.data()));
}

void TreeWriter::bytes(const char* name, std::span<const u8> value) {
    void* place = nullptr;
    check(fdt_property_placeholder(tree_.data(), name, static_cast<int>(value.size()), &place));
    std::copy(value.begin(), value.end(), static_cast<u8*>(place));
}

void TreeWriter::texts(const char* name, const std::vector<std::string>& values) {
    std::vector<u8> joined;
    for (const std::string& value : values) {
        joined.insert(joined.end(), value.begin(), value.end());
        joined.push_back(0);
    }
    bytes(name, joined);
}

void TreeWriter::cells(const char* name, const std::vector<u32>& values) {
    bytes(name, big_endian(values));
}

void TreeWriter::wide_cells(const char* name, const std::vector<u64>& values) {
    bytes(name, big_endian(values));
}

std::vector<u8> TreeWriter::finish() {
    end();
    check(fdt_finish(tree_.data()));
    tree_.resize(fdt_totalsize(tree_.data()));
    return std::move(tree_);
}

}  // namespace pmusim
