#pragma once

// This file reads what describes a recording, whether that comes in a header or, in a pipe, as records.

#include <bit>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kernel/records/record_layout.hpp"
#include "sim/diagnose/field_reader.hpp"
#include "sim/diagnose/recording.hpp"

namespace pmusim::diagnose {

class PerfHeader {
public:
    /// This is what the records and the rules need of an event's attributes, beyond a RecordedEvent.
    struct Attributes {
        RecordFormat format;
        bool inherits = false;
        bool walks_user_stack = false;
        /// An event has an id for each CPU and thread on which it was opened.
        std::size_t ids = 0;
    };

    PerfHeader(Recording& recording, std::endian order) : recording_(recording), order_(order) {}

    std::endian order() const { return order_; }
    const std::vector<Attributes>& attributes() const { return attributes_; }
    /// Records that the tool made up have no known id, and belong to the first event.
    std::size_t event_of(u64 id) const {
        const auto found = events_by_id_.find(id);
        return found == events_by_id_.end() ? 0 : found->second;
    }

    /// `attr` is a perf_event_attr of any version, and `ids` an array of 64-bit numbers.
    void add_event(std::string_view attr, std::string_view ids);
    void add_id(std::size_t event, u64 id);
    void name_event(std::size_t event, std::string_view name);

    static bool reads_feature(u64 number);
    /// A feature that is damaged is left out, since the records can be read without it.
    void add_feature(u64 number, std::string_view body);

    /// Sets what follows from several parts: the tool, and the events' kinds and missing names.
    void finish();

private:
    void read_event_descriptions(FieldReader& fields);
    void read_simpleperf_facts(FieldReader& fields);
    EventKind kind_of(const RecordedEvent& event) const;

    Recording& recording_;
    std::endian order_;
    std::vector<Attributes> attributes_;
    std::unordered_map<u64, u32> events_by_id_;
};

}  // namespace pmusim::diagnose
