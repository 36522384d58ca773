#include "sim/diagnose/readers.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include <fcntl.h>

#include "base/error.hpp"
#include "host/host_descriptor.hpp"
#include "sim/diagnose/perf_file.hpp"

namespace pmusim::diagnose {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::string_view readable_kinds =
    "diagnose reads a perf.data, a device tree, the archive of 'pmusim probe', and the text of perf stat, "
    "perf's "
    "errors, dmesg or /proc/interrupts";

constexpr std::array compressed_starts = {"\x1f\x8b"sv, "\x28\xb5\x2f\xfd"sv};

/// These are the files that are likeliest to be given by mistake, by how they start.
constexpr auto foreign_kinds = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"\177ELF", "an ELF file; 'pmusim explain' runs a program"},
     {"SIMPLEPERF", "the output of 'simpleperf report-sample', not the perf.data that it came from"},
     {"PK\3\4", "a zip archive, which must be unpacked first"},
     {"\xfd\x37zXZ", "compressed with xz, which must be undone first"},
     {"BZh91AY", "compressed with bzip2, which must be undone first"},
     {"\x89PNG", "an image"},
     {"\xff\xd8\xff", "an image"},
     {"%PDF", "a PDF document"},
     {"version https://git-lfs", "a Git LFS pointer, not the file that it stands for"},
     {"\xff\xfeP\0E\0R\0F\0I\0L\0E\0"sv, "a recording that a shell's redirection has turned into UTF-16"}});

void refuse_if_foreign(std::string_view start, const std::string& name) {
    for (const auto& [magic, kind] : foreign_kinds) {
        if (start.starts_with(magic)) {
            throw Error("'{}' is {}; {}", name, kind, readable_kinds);
        }
    }
}

void read_content(Input& input, Observations& into) {
    constexpr std::size_t longest_magic = 32;
    const std::string& name = input.name();
    if (starts_like_recording(input.peek(perf_magic_size))) {
        into.recordings.push_back(read_perf_file(input));
        return;
    }
    refuse_if_foreign(input.peek(longest_magic), name);
    const std::string_view bytes = input.peek(largest_file_in_memory + 1);
    if (bytes.empty()) {
        throw Error("'{}' is empty", name);
    }
    if (bytes.size() > largest_file_in_memory) {
        throw Error("'{}' is not a recording, and any other input must be under {} MiB", name,
                    largest_file_in_memory >> 20);
    }
    if (!read_device_tree(bytes, name, into) && !read_probe_archive(bytes, name, into) &&
        !read_text(bytes, name, into)) {
        throw Error("'{}' has nothing that pmusim knows; {}", name, readable_kinds);
    }
}

HostDescriptor open_file(const std::string& path) {
    HostDescriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.is_open()) {
        throw Error("cannot open '{}': {}", path, std::strerror(errno));
    }
    return file;
}

/// Reads the folder that `perf record --threads` makes.
Recording read_folder(const std::string& name) {
    const fs::path folder = name;
    if (!fs::is_regular_file(folder / "data")) {
        throw Error("'{}' is a folder; name the files in it, or for a device tree /sys/firmware/fdt", name);
    }
    std::vector<fs::path> parts;
    while (fs::is_regular_file(folder / fmt::format("data.{}", parts.size()))) {
        parts.push_back(folder / fmt::format("data.{}", parts.size()));
    }
    const HostDescriptor file = open_file(folder / "data");
    Input input = Input::of_descriptor(file.number(), name);
    return read_perf_file(input, parts);
}

}  // namespace

void read_file(const std::string& name, Observations& into) {
    if (std::error_code failure; name != "-" && fs::is_directory(name, failure)) {
        into.recordings.push_back(read_folder(name));
        return;
    }
    const HostDescriptor file = open_file(name);
    Input input = Input::of_descriptor(file.number(), name);
    const std::string_view start = input.peek(perf_magic_size);
    if (std::ranges::none_of(compressed_starts,
                             [&](std::string_view magic) { return start.starts_with(magic); })) {
        read_content(input, into);
        return;
    }
    Input content = decompressed(input);
    if (content.peek(1).empty()) {
        throw Error("'{}' is compressed, and is damaged or holds nothing", name);
    }
    read_content(content, into);
}

Recording read_recording(std::string_view bytes, const std::string& name) {
    Input input = Input::of_bytes(bytes, name);
    return read_perf_file(input);
}

}  // namespace pmusim::diagnose
