#include "sim/output/perf_data_header.hpp"

#include <algorithm>
#include <span>

#include "base/architecture.hpp"
#include "host/byte_writer.hpp"

namespace pmusim {
namespace {

// perf refuses a perf_event_attr that is longer than its own, so the file uses the shortest version.
constexpr u32 attribute_size = PERF_ATTR_SIZE_VER0;
constexpr u64 text_alignment = 64;

// Every event's samples have these fields.
constexpr u64 common_sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                   PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;

/// These are the values of perf's HEADER_* constants.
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

/// perf tries to unwind arm64 call chains further unless the sample has a branch stack, and a perf built for
/// another architecture then warns at each mapping that it cannot. An empty branch stack prevents that.
bool chains_have_branch_stack(const RecordingSettings& settings) {
    const Architecture* described = architecture_of_uname(settings.machine);
    return described != nullptr && described->perf_extends_call_chains;
}

void put_attributes(ByteWriter& out, const RecordingSettings& settings, std::size_t index) {
    const perf_event_attr attributes = recorded_attributes(settings, index);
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

/// Returns an empty string if no group has more than one event.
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

perf_event_attr recorded_attributes(const RecordingSettings& settings, std::size_t index) {
    const EventAttributes& event = settings.events[index].request.attributes;
    perf_event_attr attributes{};
    attributes.type = static_cast<u32>(event.type);
    attributes.size = attribute_size;
    attributes.config = event.config;
    attributes.config1 = event.config1;
    attributes.freq = event.frequency != 0;
    attributes.sample_period = event.frequency != 0 ? event.frequency : event.period;
    attributes.sample_type = common_sample_type;
    if (event.has_call_chains()) {
        attributes.sample_type |= PERF_SAMPLE_CALLCHAIN;
        attributes.sample_type |= chains_have_branch_stack(settings) ? u64{PERF_SAMPLE_BRANCH_STACK} : 0;
    }
    attributes.sample_id_all = true;
    attributes.pinned = event.pinned;
    attributes.exclude_user = !event.levels.user;
    attributes.exclude_kernel = !event.levels.kernel;
    // As in perf, only the first event asks for the side-band records.
    attributes.mmap = attributes.comm = attributes.comm_exec = attributes.task = index == 0;
    return attributes;
}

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

    const u32 cpus = settings.cpu_count;
    features_ = {
        {build_id, describe_build_id(KernelImage::name, kernel.build_id(), PERF_RECORD_MISC_KERNEL)},
        {hostname, string_feature(settings.hostname)},
        {os_release, string_feature(settings.release)},
        {architecture, string_feature(settings.machine)},
        {cpu_count, ByteWriter().put(cpus, cpus).bytes()},  // available, online
        {cpu_description, string_feature(settings.cpu_description)},
        {event_descriptions, describe_events(settings)},
        {group_descriptions, describe_groups(settings.events)},
    };
    std::erase_if(features_, [](const Feature& feature) { return feature.body.empty(); });
    make_pipe_header(settings);
}

void PerfDataHeader::make_pipe_header(const RecordingSettings& settings) {
    constexpr u64 event_update_name = 2;
    pipe_header_ = ByteWriter().put_bytes(perf_data_magic).put(perf_data_magic.size() + sizeof(u64)).bytes();
    for (std::size_t index = 0; index < settings.events.size(); ++index) {
        const RecordedEvent& event = settings.events[index];
        ByteWriter attributes;
        put_attributes(attributes, settings, index);
        put_ids(attributes, event);
        pipe_header_ += header_record(header_attr, attributes);
        pipe_header_ += header_record(
            event_update,
            ByteWriter().put(event_update_name, event.ids.front()).put_text(event.request.name));
    }
    for (const auto& [number, body] : features_) {
        // The descriptions of many events would not fit in one record, and the EVENT_UPDATE records above
        // already name them. Build ids have records of their own.
        if (number != build_id && number != event_descriptions) {
            pipe_header_ += header_record(header_feature, ByteWriter().put(u64{number}).put_bytes(body));
        }
    }
    pipe_header_ += header_record(header_feature, ByteWriter().put(u64{end_of_features}));
    pipe_header_ += std::ranges::find(features_, unsigned{build_id}, &Feature::number)->body;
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
                      .attribute_entry_size = attribute_size + sizeof(FileSection),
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
    const u64 first_body = offset + features_.size() * sizeof(FileSection);
    for (const Feature& feature : features_) {
        table.put(FileSection{first_body + bodies.size(), feature.body.size()});
        bodies += feature.body;
    }
    return table.bytes() + bodies;
}

}  // namespace pmusim
