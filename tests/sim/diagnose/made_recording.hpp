#pragma once

// This writes perf.data from the format's description alone, and shares no code with pmusim's reader or
// writer.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <linux/perf_event.h>

#include "base/bits.hpp"

namespace pmusim::test {

class MadeRecording {
public:
    struct Event {
        u32 type = PERF_TYPE_HARDWARE;
        u64 config = PERF_COUNT_HW_CPU_CYCLES;
        u64 frequency = 1000;
        u64 period = 0;
        bool user_only = false;
        unsigned ids = 1;
    };

    struct Sample {
        u64 time = 0;
        u64 period = 1'000'000;
        unsigned event = 0;
        u32 tid = 7;
        u32 cpu = 0;
        bool in_kernel = false;
        u64 pc = 0x10100;
        std::vector<u64> chain;
    };

    bool big_endian = false;
    u32 attr_size = 128;
    u64 fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD;
    std::vector<Event> events = {Event()};
    std::map<unsigned, std::string> features;
    std::string records;

    template <typename... Integers>
    std::string pack(Integers... values) const {
        std::string bytes;
        const auto add = [&](auto value) {
            std::string one(reinterpret_cast<const char*>(&value), sizeof(value));
            bytes += big_endian ? std::string(one.rbegin(), one.rend()) : one;
        };
        (add(values), ...);
        return bytes;
    }

    static std::string padded(std::string text) {
        text.resize(align_up(text.size() + 1, 8));
        return text;
    }

    std::string sized(const std::string& text) const { return pack(u32(padded(text).size())) + padded(text); }

    std::string record(u32 type, u16 misc, const std::string& body) const {
        return pack(type, misc, u16(body.size() + 8)) + body;
    }

    void describe(const std::string& architecture, const std::string& kernel) {
        features[4] = sized(kernel);
        features[6] = sized(architecture);
    }

    void command(const std::vector<std::string>& words) {
        features[11] = pack(u32(words.size()));
        for (const std::string& word : words) {
            features[11] += sized(word);
        }
    }

    void add(const Sample& sample) {
        std::string body = pack(sample.pc) + sample_id(sample) + pack(sample.period);
        if ((fields & PERF_SAMPLE_CALLCHAIN) != 0) {
            body += pack(u64(sample.chain.size()));
            for (const u64 entry : sample.chain) {
                body += pack(entry);
            }
        }
        records += record(PERF_RECORD_SAMPLE,
                          sample.in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, body);
    }

    /// Adds samples a millisecond apart, as a busy CPU at 1 GHz gives them, and returns the last one's time.
    u64 add_steady(unsigned count, Sample sample) {
        for (unsigned index = 0; index < count; ++index) {
            sample.time += 1'000'000 + index * 7 % 13;
            add(sample);
        }
        return sample.time;
    }

    void side_band(u32 type, const std::string& body, u64 time) {
        records += record(type, PERF_RECORD_MISC_USER, body + sample_id({.time = time}));
    }

    void throttle(u32 type, u64 time) { side_band(type, pack(time, id_of(0), id_of(0)), time); }
    void exit(u64 time) { side_band(PERF_RECORD_EXIT, pack(7U, 1U, 7U, 1U, time), time); }

    std::string file(bool is_finished = true) const {
        std::string ids;
        std::string attributes;
        for (unsigned index = 0; index < events.size(); ++index) {
            attributes += attr(index) + pack(u64(104 + ids.size()), u64(ids_of(index).size()));
            ids += ids_of(index);
        }
        const u64 data = 104 + ids.size() + attributes.size();
        u64 bitmap = 0;
        std::string table;
        std::string bodies;
        for (const auto& [number, body] : features) {
            bitmap |= bit(number);
            table +=
                pack(u64(data + records.size() + 16 * features.size() + bodies.size()), u64(body.size()));
            bodies += body;
        }
        return magic() +
               pack(u64{104}, u64{attr_size} + 16, u64(104 + ids.size()), u64(attributes.size()), data,
                    u64(is_finished ? records.size() : 0), u64{0}, u64{0}, bitmap, u64{0}, u64{0}, u64{0}) +
               ids + attributes + records + (is_finished ? table + bodies : "");
    }

    std::string pipe() const {
        std::string bytes = magic() + pack(u64{16});
        for (unsigned index = 0; index < events.size(); ++index) {
            bytes += record(64, 0, attr(index) + ids_of(index));
        }
        for (const auto& [number, body] : features) {
            bytes += record(80, 0, pack(u64(number)) + body);
        }
        return bytes + records;
    }

    static u64 id_of(unsigned event) { return 100 * (u64{event} + 1); }

private:
    std::string magic() const { return big_endian ? "2ELIFREP" : "PERFILE2"; }

    std::string sample_id(const Sample& sample) const {
        return pack(sample.tid, sample.tid, sample.time, id_of(sample.event)) +
               ((fields & PERF_SAMPLE_CPU) != 0 ? pack(sample.cpu, 0U) : "");
    }

    std::string ids_of(unsigned index) const {
        std::string ids;
        for (unsigned cpu = 0; cpu < events[index].ids; ++cpu) {
            ids += pack(id_of(index) + cpu);
        }
        return ids;
    }

    std::string attr(unsigned index) const {
        const Event& event = events[index];
        const auto flag = [&](unsigned place, bool is_set) {
            return is_set ? bit(big_endian ? 63 - place : place) : 0;
        };
        const u64 flags = flag(5, event.user_only) | flag(10, event.period == 0) | flag(18, true);
        std::string bytes = pack(event.type, attr_size, event.config,
                                 event.period != 0 ? event.period : event.frequency, fields, u64{0}, flags);
        bytes.resize(attr_size);
        return bytes;
    }
};

}  // namespace pmusim::test
