#include "cores/memory/data_cache.hpp"

#include <algorithm>
#include <utility>

#include "cores/memory/fast_path_tlb.hpp"

namespace pmusim {

DataCache::DataCache(const CoreTiming& timing, SharedMemory& shared, Random replacement, Random merging)
    : shared_(shared),
      line_shift_(std::countr_zero(timing.l1d.line_bytes)),
      write_policy_(timing.write_policy),
      prefetches_(timing.prefetch.streams > 0),
      prefetches_from_l2_(timing.prefetch.from_l2),
      merges_(timing.write_policy != WritePolicy::write_back || timing.write_stream_lines > 0),
      lines_(timing.l1d.lines, replacement),
      merge_buffer_({timing.merge_lines, timing.merge_lines}, merging),
      prefetcher_(timing.prefetch, timing.l1d.line_bytes),
      write_stream_(timing.write_stream_lines, timing.l1d.line_bytes),
      granules_(shared.ram().size() >> FastPathTlb::granule_shift) {}

void DataCache::access(u64 address, u64 physical_address, unsigned size, Access access,
                       AccessOutcome& outcome) {
    if (const u64 tag = physical_address >> line_shift_;
        tag == (physical_address + size - 1) >> line_shift_) {
        access_line(address >> line_shift_, tag, size, access, outcome);
    } else {
        access_several_lines(address, physical_address, size, access, outcome);
    }
}

[[gnu::noinline]] void DataCache::access_several_lines(u64 address, u64 physical_address, unsigned size,
                                                       Access access, AccessOutcome& outcome) {
    u64 number = address >> line_shift_;
    const u64 end = physical_address + size;
    for (u64 start = physical_address; start < end; ++number) {
        const u64 tag = start >> line_shift_;
        const u64 next = std::min(end, (tag + 1) << line_shift_);
        access_line(number, tag, next - start, access, outcome);
        start = next;
    }
}

[[gnu::flatten]] void DataCache::access_line(u64 number, u64 tag, u32 bytes, Access access,
                                             AccessOutcome& outcome) {
    const unsigned refills_before = outcome.l1_refills;
    if (access == Access::write) {
        store(number, tag, bytes, outcome);
    } else {
        load(number, tag, outcome);
    }
    if (contention_.watches(tag) && outcome.l1_refills == refills_before) {
        contend(tag, access, outcome);
    }
}

void DataCache::load(u64 number, u64 tag, AccessOutcome& outcome) {
    bool trains_prefetcher = false;
    if (Line* const line = lines_.find(tag)) {
        trains_prefetcher = line->is_prefetched;
        use(*line, false, outcome);
    } else {
        if (merges_ && merge_buffer_.find(tag) != nullptr) {
            change_write_stream([&] { write_stream_.end(); });
        }
        const unsigned l2_refills_before = outcome.l2_refills;
        fill({tag}, outcome);
        trains_prefetcher = prefetches_from_l2_ || outcome.l2_refills != l2_refills_before;
    }
    if (prefetches_ && trains_prefetcher) {
        prefetch_after(number, tag, outcome);
    }
}

[[gnu::noinline]] void DataCache::prefetch_after(u64 number, u64 tag, AccessOutcome& outcome) {
    const Prefetcher::Request request = prefetcher_.follow(number);
    for (unsigned index = 0; index < request.count; ++index) {
        prefetch(tag + request.first + index * request.stride, outcome);
    }
}

void DataCache::store(u64 number, u64 tag, u32 bytes, AccessOutcome& outcome) {
    Line* const line = lines_.find(tag);
    if (line == nullptr) {
        if (allocates_for_store(number, tag)) {
            fill({tag, true}, outcome);
        } else {
            merge_store(tag, outcome);
        }
    } else if (write_policy_ == WritePolicy::write_through) {
        use(*line, false, outcome);
        merge_store(tag, outcome);
    } else {
        if (!line->dirty && snoop_others(tag, Access::write, outcome)) {
            ++outcome.upgrades;
        }
        use(*line, true, outcome);
    }
    if (write_stream_.watches(tag)) {
        change_write_stream([&] { write_stream_.count_store(bytes); });
    }
}

bool DataCache::allocates_for_store(u64 number, u64 tag) {
    if (!merges_) {
        return true;
    }
    if (write_policy_ != WritePolicy::write_back || merge_buffer_.find(tag) != nullptr) {
        return false;
    }
    bool streams = false;
    change_write_stream([&] { streams = write_stream_.continues_with(number, tag); });
    return !streams;
}

template <typename Change>
void DataCache::change_write_stream(Change change) {
    const WriteStream::Tags before = write_stream_.watched();
    change();
    ++changes_;
    for (const u64 tag : before) {
        if (!write_stream_.watches(tag)) {
            line_has_changed(tag);
        }
    }
}

void DataCache::use(Line& line, bool dirties, AccessOutcome& outcome) {
    if (lines_.hit_keeps_order(line) && !line.is_prefetched && (line.dirty || !dirties)) {
        return;
    }
    if (std::exchange(line.is_prefetched, false)) {
        // The pipeline times this access's own prefetches after the access, so they do not count towards the
        // age.
        const u32 age = prefetch_count_ - outcome.prefetches - line.prefetch_number;
        if (age > 0 && age <= AccessOutcome::tracked_prefetches) {
            outcome.awaited_prefetch = age;
        }
    }
    const u64 tag = line.tag;
    const u64 demoted = lines_.demoted_by(tag);
    line.dirty |= dirties;
    update_fast_path_flags(tag, &lines_.use(line));
    line_was_displaced(demoted);
}

[[gnu::noinline, gnu::flatten]] void DataCache::fill(const Line& line, AccessOutcome& outcome) {
    ++outcome.l1_refills;
    if (snoop_others(line.tag, line.dirty ? Access::write : Access::read, outcome)) {
        ++outcome.transfers;
    } else if (!shared_.touch(line.tag << line_shift_, Access::read, outcome)) {
        ++outcome.l2_refills;
    }
    const u64 demoted = lines_.demoted_by(line.tag);
    const Line evicted = lines_.insert(line);
    if (evicted.dirty) {
        ++outcome.l1_writebacks;
        shared_.touch(evicted.tag << line_shift_, Access::write, outcome);
    }
    line_was_displaced(evicted.tag);
    line_was_displaced(demoted);
    update_fast_path_flags(line.tag, &line);
}

bool DataCache::fill_in_background(const Line& line, AccessOutcome& outcome) {
    AccessOutcome background;
    fill(line, background);
    outcome.l1_writebacks += background.l1_writebacks;
    outcome.l2_writebacks += background.l2_writebacks;
    return background.l2_refills > 0;
}

void DataCache::prefetch(u64 tag, AccessOutcome& outcome) {
    if (outcome.prefetches < AccessOutcome::most_prefetches && lines_.find(tag) == nullptr) {
        ++outcome.prefetches;
        const Line line{.tag = tag, .is_prefetched = true, .prefetch_number = prefetch_count_++};
        outcome.prefetch_misses += fill_in_background(line, outcome) ? 1 : 0;
    }
}

void DataCache::read_descriptor(u64 physical_address, AccessOutcome& outcome) {
    const u64 tag = physical_address >> line_shift_;
    if (Line* const line = lines_.find(tag)) {
        use(*line, false, outcome);
    } else {
        ++outcome.walk_refills;
        outcome.walk_misses += fill_in_background({tag}, outcome) ? 1 : 0;
    }
}

void DataCache::maintain(u64 physical_address, CacheOperation operation) {
    const u64 tag = physical_address >> line_shift_;
    Line* const line = lines_.find(tag);
    const Line* const merging = merges_ ? merge_buffer_.find(tag) : nullptr;
    if (line == nullptr && merging == nullptr) {
        return;
    }
    if (merging != nullptr) {
        merge_buffer_.remove(*merging);
    }
    if (line != nullptr && std::exchange(line->dirty, false) && operation != CacheOperation::invalidate) {
        AccessOutcome uncounted;
        shared_.touch(physical_address, Access::write, uncounted);
    }
    if (line != nullptr && operation != CacheOperation::clean) {
        lines_.remove(*line);
    }
    line_has_changed(tag);
}

// The first store to a line pays for the line's one write to the next level.
[[gnu::noinline]] void DataCache::merge_store(u64 tag, AccessOutcome& outcome) {
    if (merge_buffer_.find(tag) != nullptr) {
        return;
    }
    ++outcome.write_throughs;
    outcome.upgrades += snoop_others(tag, Access::write, outcome) ? 1 : 0;
    outcome.l2_write_misses += shared_.touch(tag << line_shift_, Access::write, outcome) ? 0 : 1;
    line_has_changed(merge_buffer_.insert({tag}).tag);
    line_has_changed(tag);
}

bool DataCache::snoop_others(u64 tag, Access access, AccessOutcome& outcome) {
    if (!std::exchange(is_known_to_others_, true)) {
        shared_.data_caches().push_back(this);
    }
    Snoop snoop;
    for (DataCache* const other : shared_.data_caches()) {
        if (other != this) {
            other->answer_snoop(tag, access, snoop, outcome);
        }
    }
    // A load and the store that follows it take a line in two steps. The first has already learnt the rival's
    // uses, and the second must not replace that watch.
    if (snoop.conflicted && (snoop.rival.all() > 0 || !contention_.watches(tag))) {
        line_has_changed(contention_.begin(tag, snoop.rival, snoop.rival_is_busy));
    }
    return snoop.found;
}

[[gnu::noinline]] void DataCache::answer_snoop(u64 tag, Access access, Snoop& snoop, AccessOutcome& outcome) {
    Line* const line = lines_.find(tag);
    Line* const merging = merges_ ? merge_buffer_.find(tag) : nullptr;
    snoop.found |= line != nullptr;
    if (merging == nullptr && (line == nullptr || (!line->dirty && access == Access::read))) {
        return;
    }
    snoop.conflicted = true;
    if (const Contention::Uses uses = contention_.end(tag); uses.all() >= snoop.rival.all()) {
        snoop.rival = uses;
        snoop.rival_is_busy = !idle_;
    }
    if (merging != nullptr) {
        merge_buffer_.remove(*merging);
    }
    if (line != nullptr && access == Access::write) {
        lines_.remove(*line);
    } else if (line != nullptr && std::exchange(line->dirty, false)) {
        shared_.touch(tag << line_shift_, Access::write, outcome);
    }
    line_has_changed(tag);
}

[[gnu::noinline]] void DataCache::contend(u64 tag, Access access, AccessOutcome& outcome) {
    const Contention::Loss loss = contention_.use(tag, access);
    const bool needs_line = access == Access::read || write_policy_ == WritePolicy::write_back;
    if (loss == Contention::Loss::line && needs_line) {
        ++outcome.l1_refills;
        ++outcome.transfers;
    } else if (loss != Contention::Loss::nothing && outcome.upgrades == 0) {
        ++outcome.upgrades;
    }
    ++changes_;
    if (!contention_.watches(tag)) {
        line_has_changed(tag);
    }
}

[[gnu::noinline, gnu::flatten]] void DataCache::line_has_changed(u64 tag) {
    if (tag != Line::empty) {
        const Line* const line = lines_.find(tag);
        if (line == nullptr || lines_.hit_keeps_order(*line)) {
            update_fast_path_flags(tag, line);
        } else {
            set_fast_path_flags(tag, 0);
        }
    }
}

void DataCache::line_was_displaced(u64 tag) {
    if (tag == Line::empty) {
        return;
    }
    if (merges_ && merge_buffer_.find(tag) != nullptr) {
        line_has_changed(tag);
    } else {
        set_fast_path_flags(tag, 0);
    }
}

void DataCache::update_fast_path_flags(u64 tag, const Line* line) {
    const bool merges = merges_ && merge_buffer_.find(tag) != nullptr;
    bool reads = false;
    bool writes = merges;
    if (line != nullptr) {
        reads = !line->is_prefetched;
        writes = reads && (write_policy_ == WritePolicy::write_through ? merges : line->dirty);
    }
    const u8 flags = (reads ? FastPathTlb::fast_read : 0) |
                     (writes && !write_stream_.watches(tag) ? FastPathTlb::fast_write : 0);
    set_fast_path_flags(tag, contention_.watches(tag) ? 0 : flags);
}

void DataCache::set_fast_path_flags(u64 tag, u8 flags) {
    ++changes_;
    const u64 first = ((tag << line_shift_) - shared_.ram().base()) >> FastPathTlb::granule_shift;
    u8* const granules = granules_.data() + first;
    // For the usual sizes of a line, this saves a call of memset.
    if (const u64 count = bit(line_shift_ - FastPathTlb::granule_shift); count <= 2) {
        granules[0] = granules[count - 1] = flags;
    } else {
        std::fill_n(granules, count, flags);
    }
}

}  // namespace pmusim
