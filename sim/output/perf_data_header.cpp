#include "sim/output/perf_data_header.hpp"

#include <algorithm>
#include <span>

#include <linux/perf_event.h>

#include "host/byte_writer.hpp"

namespace pmusim {
namespace {

// perf refuses attributes longer than those it was built with, so this is the shortest form that will do.
constexpr u32 attribute_size = PERF_ATTR_SIZE_VER0;
constexpr u64 text_alignment = 64;

// The records in perf_data.cpp have these fields, and then any call chain.
constexpr u64 sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                            PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;

enum FeatureNumber : unsigned {
    build_id = 2,
    hostname = 3,
    os_release = 4,
    architecture = 6,
    cpu_count = 7,
    cpu_description = 8,
    event_descriptions = 12,
    group_descriptions = 17,
    /// In the pipe format, perf 6.1 takes this number for the end of the features.
    end_of_features = 32,
};

/// The records that stand for the header in the pipe format.
enum HeaderRecord : u32 {
    attributes_record = 64,
    identity_record = 67,
    update_record = 78,
    feature_record = 80
};

std::string header_record(HeaderRecord type, ByteWriter body) {
    body.align(sizeof(u64));
    const perf_event_header header{.type = type, .size = static_cast<u16>(sizeof(header) + body.size())};
    return ByteWriter().put(header).put_bytes(body.bytes()).bytes();
}

struct Extent {
    u64 offset = 0;
    u64 size = 0;
};

struct FileHeader {
    u64 size = 0;
    u64 attribute_entry_size = 0;
    Extent attributes;
    Extent records;
    Extent event_types;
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
    const EventAttributes& event = settings.events[index].request.attributes;
    perf_event_attr attributes{};
    attributes.type = static_cast<u32>(event.type);
    attributes.size = attribute_size;
    attributes.config = event.config;
    attributes.config1 = event.config1;
    attributes.freq = event.frequency != 0;
    attributes.sample_period = event.frequency != 0 ? event.frequency : event.period;
    attributes.sample_type = sample_type;
    if (event.call_chain) {
        attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attributes.sample_type |= chains_have_branch_stack(settings) ? u64{PERF_SAMPLE_BRANCH_STACK} : 0;
    }
    attributes.sample_id_all = true;
    attributes.pinned = event.pinned;
    attributes.exclude_user = !event.levels.user;
    attributes.exclude_kernel = !event.levels.kernel;
    // The first event follows the task's life for all of them.
    attributes.mmap = attributes.comm = attributes.comm_exec = attributes.task = index == 0;
    out.put_bytes({reinterpret_cast<const char*>(&attributes), attribute_size});
}

void put_ids(ByteWriter& out, const RecordedEvent& event) {
    for (const u64 id : event.ids) {
        out.put(id);
    }
}

std::string describe_build_id(std::string_view name, std::span<const u8> id, u16 level) {
    constexpr i32 host_pid = -1;
    constexpr u16 misc_has_size = bit(15);
    // The id, its size and padding.
    std::array<u8, longest_build_id + sizeof(u32)> field{};
    std::ranges::copy(id, field.begin());
    field[longest_build_id] = id.size();
    ByteWriter body;
    body.put(host_pid, field).put_text(name, text_alignment);
    const perf_event_header header{.type = identity_record,
                                   .misc = static_cast<u16>(level | misc_has_size),
                                   .size = static_cast<u16>(sizeof(header) + body.size())};
    return ByteWriter().put(header).put_bytes(body.bytes()).bytes();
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

/// Empty if every event stands alone.
std::string describe_groups(const std::vector<RecordedEvent>& events) {
    ByteWriter groups;
    u32 count = 0;
    for (u32 leader = 0; leader < events.size(); ++leader) {
        const auto members = static_cast<u32>(std::ranges::count(
            events, leader, [](const RecordedEvent& event) { return event.request.leader; }));
        if (members > 1) {
            put_string(groups, "{anon_group}");
            groups.put(leader, members);
            ++count;
        }
    }
    return count == 0 ? "" : ByteWriter().put(count).put_bytes(groups.bytes()).bytes();
}

}  // namespace

PerfDataHeader::PerfDataHeader(const RecordingSettings& settings, const KernelImage& kernel) {
    ByteWriter ids;
    ByteWriter attributes;
    for (std::size_t index = 0; index < settings.events.size(); ++index) {
        const RecordedEvent& event = settings.events[index];
        put_attributes(attributes, settings, index);
        attributes.put(Extent{header_size + ids.size(), event.ids.size() * sizeof(u64)});
        put_ids(ids, event);
    }
    ids_ = ids.bytes();
    attributes_ = attributes.bytes();

    const u32 cpus = settings.cpu_count;
    features_ = {
        {build_id, describe_build_id(KernelImage::name, kernel.build_id(), PERF_RECORD_MISC_KERNEL)},
        {hostname, string_feature(settings.hostname)},
        {os_release, string_feature(settings.release)},
        {architecture, string_feature(settings.machine)},
        {cpu_count, ByteWriter().put(cpus, cpus).bytes()},  // present, and online
        {cpu_description, string_feature(settings.cpu_description)},
        {event_descriptions, describe_events(settings)},
        {group_descriptions, describe_groups(settings.events)},
    };
    std::erase_if(features_, [](const Feature& feature) { return feature.body.empty(); });
    make_pipe_opening(settings);
}

void PerfDataHeader::make_pipe_opening(const RecordingSettings& settings) {
    constexpr u64 update_of_name = 2;
    pipe_opening_ = ByteWriter().put_bytes(perf_data_magic).put(perf_data_magic.size() + sizeof(u64)).bytes();
    for (std::size_t index = 0; index < settings.events.size(); ++index) {
        const RecordedEvent& event = settings.events[index];
        ByteWriter attributes;
        put_attributes(attributes, settings, index);
        put_ids(attributes, event);
        pipe_opening_ += header_record(attributes_record, attributes);
        pipe_opening_ += header_record(
            update_record, ByteWriter().put(update_of_name, event.ids.front()).put_text(event.request.name));
    }
    for (const auto& [number, body] : features_) {
        // The descriptions of many events do not fit in one record, and their names have been given above.
        if (number != build_id && number != event_descriptions) {
            pipe_opening_ += header_record(feature_record, ByteWriter().put(u64{number}).put_bytes(body));
        }
    }
    pipe_opening_ += header_record(feature_record, ByteWriter().put(u64{end_of_features}));
    pipe_opening_ += std::ranges::find(features_, unsigned{build_id}, &Feature::number)->body;
}

std::string PerfDataHeader::build_id_record(const IdentifiedFile& file) {
    return describe_build_id(file.path, file.build_id, PERF_RECORD_MISC_USER);
}

void PerfDataHeader::add_build_id(const IdentifiedFile& file) {
    std::ranges::find(features_, unsigned{build_id}, &Feature::number)->body += build_id_record(file);
}

std::string PerfDataHeader::before_records(u64 records_size) const {
    const u64 attributes_offset = header_size + ids_.size();
    FileHeader header{.size = header_size,
                      .attribute_entry_size = attribute_size + sizeof(Extent),
                      .attributes = {attributes_offset, attributes_.size()},
                      .records = {attributes_offset + attributes_.size(), records_size}};
    for (const Feature& feature : features_) {
        header.features[0] |= bit(feature.number);
    }
    return ByteWriter().put_bytes(perf_data_magic).put(header).put_bytes(ids_).put_bytes(attributes_).bytes();
}

std::string PerfDataHeader::after_records(u64 offset) const {
    ByteWriter table;
    std::string bodies;
    const u64 first_body = offset + features_.size() * sizeof(Extent);
    for (const Feature& feature : features_) {
        table.put(Extent{first_body + bodies.size(), feature.body.size()});
        bodies += feature.body;
    }
    return table.bytes() + bodies;
}

}  // namespace pmusim
