#include "sim/output/perf_data_header.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "host/byte_writer.hpp"
#include "kernel/records/perf_attr.hpp"
#include "kernel/records/record_layout.hpp"
#include "sim/output/record_compressor.hpp"

namespace pmusim {
namespace {

// perf refuses a perf_event_attr that is longer than its own, so the file uses the shortest version that has
// every field in use.
constexpr u32 attribute_size = PERF_ATTR_SIZE_VER5;
constexpr u64 text_alignment = 64;

/// These are the values of perf's HEADER_* constants.
enum FeatureNumber : unsigned {
    build_id = 2,
    hostname = 3,
    os_release = 4,
    version = 5,
    architecture = 6,
    cpu_count = 7,
    cpu_description = 8,
    cpu_id = 9,
    total_memory = 10,
    command_line = 11,
    event_descriptions = 12,
    pmu_mappings = 16,
    group_descriptions = 17,
    sample_time = 21,
    clock_resolution = 23,
    compressed = 27,
    clock_data = 29,
    /// In the pipe format, perf 6.1 takes this number for the end of the features.
    end_of_features = 32,
};

/// These are perf's own record types, which carry the contents of the header in the pipe format.
enum HeaderRecord : u32 { header_attr = 64, header_build_id = 67, event_update = 78, header_feature = 80 };

std::string with_header(HeaderRecord type, u16 misc, const ByteWriter& body) {
    const perf_event_header header{type, misc, static_cast<u16>(sizeof(header) + body.size())};
    return ByteWriter().put(header).put_bytes(body.bytes()).bytes();
}

std::string header_record(HeaderRecord type, ByteWriter body) {
    body.align(sizeof(u64));
    return with_header(type, 0, body);
}

/// This is perf's `perf_file_section`.
struct FileSection {
    u64 offset = 0;
    u64 size = 0;
};

/// This is perf's `perf_file_header`, without the magic number.
struct FileHeader {
    u64 size = 0;
    u64 attribute_entry_size = 0;
    FileSection attributes;
    FileSection records;
    FileSection event_types;
    std::array<u64, 4> features{};
};

constexpr u64 header_size = perf_data_magic.size() + sizeof(FileHeader);

void put_string(ByteWriter& out, std::string_view text) {
    out.put(static_cast<u32>(ByteWriter::padded_size(text, text_alignment))).put_text(text, text_alignment);
}

std::string string_feature(std::string_view text) {
    ByteWriter out;
    put_string(out, text);
    return out.bytes();
}

void put_attributes(ByteWriter& out, const RecordingSettings& settings, std::size_t index) {
    perf_event_attr attributes = to_perf_attr(settings.events[index].request.attributes);
    attributes.size = attribute_size;
    out.put_bytes({reinterpret_cast<const char*>(&attributes), attribute_size});
}

void put_ids(ByteWriter& out, const RecordedEvent& event) {
    for (const u64 id : event.ids) {
        out.put(id);
    }
}

std::string describe_build_id(std::string_view name, std::span<const u8> id, u16 cpu_mode) {
    constexpr i32 host_pid = -1;
    constexpr u16 misc_has_size = bit(15);
    // The field holds the id, then a byte for its size, then padding.
    std::array<u8, longest_build_id + sizeof(u32)> field{};
    std::ranges::copy(id, field.begin());
    field[longest_build_id] = id.size();
    ByteWriter body;
    body.put(host_pid, field).put_text(name, text_alignment);
    return with_header(header_build_id, static_cast<u16>(cpu_mode | misc_has_size), body);
}

std::string describe_events(const RecordingSettings& settings) {
    ByteWriter out;
    out.put(static_cast<u32>(settings.events.size()), attribute_size);
    for (std::size_t index = 0; index < settings.events.size(); ++index) {
        const RecordedEvent& event = settings.events[index];
        put_attributes(out, settings, index);
        out.put(static_cast<u32>(event.ids.size()));
        put_string(out, event.request.name);
        put_ids(out, event);
    }
    return out.bytes();
}

/// Returns an empty string if no group has more than one event. A weak group is left out, as the tool may
/// have to break it up.
std::string describe_groups(const std::vector<RecordedEvent>& events) {
    ByteWriter groups;
    u32 count = 0;
    for (u32 leader = 0; leader < events.size(); ++leader) {
        const auto members = static_cast<u32>(std::ranges::count(
            events, leader, [](const RecordedEvent& event) { return event.request.leader; }));
        if (const EventRequest& request = events[leader].request; members > 1 && !request.weak_group) {
            put_string(groups, request.group_name.empty() ? "{anon_group}" : request.group_name);
            groups.put(leader, members);
            ++count;
        }
    }
    return count == 0 ? "" : ByteWriter().put(count).put_bytes(groups.bytes()).bytes();
}

std::string describe_command_line(const std::vector<std::string>& words) {
    ByteWriter out;
    out.put(static_cast<u32>(words.size()));
    for (const std::string& word : words) {
        put_string(out, word);
    }
    return words.empty() ? "" : out.bytes();
}

std::string describe_pmus(const RecordingSettings& settings) {
    ByteWriter out;
    out.put(static_cast<u32>(settings.pmus.size()));
    for (const auto& [name, type] : settings.pmus) {
        out.put(type);
        put_string(out, name);
    }
    return settings.pmus.empty() ? "" : out.bytes();
}

std::string event_records(const RecordingSettings& settings) {
    constexpr u64 event_update_name = 2;
    std::string records;
    for (std::size_t index = 0; index < settings.events.size(); ++index) {
        const RecordedEvent& event = settings.events[index];
        ByteWriter attributes;
        put_attributes(attributes, settings, index);
        put_ids(attributes, event);
        records += header_record(header_attr, attributes);
        records += header_record(
            event_update,
            ByteWriter().put(event_update_name, event.ids.front()).put_text(event.request.name));
    }
    return records;
}

}  // namespace

PerfDataHeader::PerfDataHeader(const RecordingSettings& settings, const KernelImage& kernel) {
    ByteWriter ids;
    ByteWriter attributes;
    for (std::size_t index = 0; index < settings.events.size(); ++index) {
        const RecordedEvent& event = settings.events[index];
        put_attributes(attributes, settings, index);
        attributes.put(FileSection{header_size + ids.size(), event.ids.size() * sizeof(u64)});
        put_ids(ids, event);
    }
    ids_ = ids.bytes();
    attributes_ = attributes.bytes();
    event_records_ = event_records(settings);

    constexpr u64 kibibyte = 1024;
    const u32 cpus = settings.cpu_count;
    features_ = {
        {build_id, describe_build_id(KernelImage::name, kernel.build_id(), PERF_RECORD_MISC_KERNEL)},
        {hostname, string_feature(settings.hostname)},
        {os_release, string_feature(settings.release)},
        {version, string_feature(settings.version)},
        {architecture, string_feature(settings.machine)},
        {cpu_count, ByteWriter().put(cpus, cpus).bytes()},  // available, online
        {cpu_description, string_feature(settings.cpu_description)},
        {cpu_id, string_feature(settings.cpu_id)},
        {total_memory, ByteWriter().put(settings.memory_bytes / kibibyte).bytes()},
        {command_line, describe_command_line(settings.command_line)},
        {event_descriptions, describe_events(settings)},
        {pmu_mappings, describe_pmus(settings)},
        {group_descriptions, describe_groups(settings.events)},
    };
    std::erase_if(features_, [](const auto& feature) { return feature.second.empty(); });
    if (const std::optional<RecordingSettings::Clock>& clock = settings.clock) {
        constexpr u32 clock_data_version = 1;
        features_[clock_resolution] = ByteWriter().put(Nanoseconds{1}).bytes();
        features_[clock_data] =
            ByteWriter().put(clock_data_version, clock->id, clock->date, clock->reading).bytes();
    }
    set_sample_times(0, 0);
    if (settings.compression_level != 0) {
        set_compression(settings.compression_level, 1);
    }
}

void PerfDataHeader::set_sample_times(Nanoseconds first, Nanoseconds last) {
    features_[sample_time] = ByteWriter().put(first, last).bytes();
}

void PerfDataHeader::set_compression(int level, double ratio) {
    constexpr u32 format_version = 0;
    constexpr u32 zstandard = 1;
    features_[compressed] = ByteWriter()
                                .put(format_version, zstandard, level, static_cast<u32>(std::lround(ratio)),
                                     RecordCompressor::piece_bytes)
                                .bytes();
}

std::string PerfDataHeader::pipe_header() const {
    constexpr u64 longest_body = max_record_size - sizeof(perf_event_header) - 2 * sizeof(u64);
    std::string header =
        ByteWriter().put_bytes(perf_data_magic).put(perf_data_magic.size() + sizeof(u64)).bytes();
    header += event_records_;
    for (const auto& [number, body] : features_) {
        // The EVENT_UPDATE records above already name the events, and build ids have records of their own. A
        // very long command line does not fit into a record.
        if (number != build_id && number != event_descriptions && body.size() <= longest_body) {
            header += header_record(header_feature, ByteWriter().put(u64{number}).put_bytes(body));
        }
    }
    header += header_record(header_feature, ByteWriter().put(u64{end_of_features}));
    return header + features_.at(build_id);
}

std::string PerfDataHeader::build_id_record(const IdentifiedFile& file) {
    return describe_build_id(file.path, file.build_id, PERF_RECORD_MISC_USER);
}

void PerfDataHeader::add_build_id(const IdentifiedFile& file) {
    features_[build_id] += build_id_record(file);
}

std::string PerfDataHeader::before_records(u64 records_size) const {
    const u64 attributes_offset = header_size + ids_.size();
    FileHeader header{.size = header_size,
                      .attribute_entry_size = attribute_size + sizeof(FileSection),
                      .attributes = {attributes_offset, attributes_.size()},
                      .records = {attributes_offset + attributes_.size(), records_size}};
    for (const auto& [number, body] : features_) {
        header.features[0] |= bit(number);
    }
    return ByteWriter().put_bytes(perf_data_magic).put(header).put_bytes(ids_).put_bytes(attributes_).bytes();
}

std::string PerfDataHeader::after_records(u64 offset) const {
    ByteWriter table;
    std::string bodies;
    const u64 first_body = offset + features_.size() * sizeof(FileSection);
    for (const auto& [number, body] : features_) {
        table.put(FileSection{first_body + bodies.size(), body.size()});
        bodies += body;
    }
    return table.bytes() + bodies;
}

}  // namespace pmusim
