#include "cores/engine/timing_memo.hpp"

namespace pmusim {
namespace {

// Most of a snapshot's words are small, and are packed into one byte each.
constexpr u8 whole_word_follows = 0xff;

std::string_view pack(const Pipeline::Snapshot& words, std::string& room) {
    room.resize(std::max(room.size(), words.size() * (1 + sizeof(char32_t))));
    char* next = room.data();
    for (const char32_t word : words) {
        *next++ = static_cast<char>(std::min<char32_t>(word, whole_word_follows));
        if (word >= whole_word_follows) {
            std::memcpy(next, &word, sizeof word);
            next += sizeof word;
        }
    }
    return {room.data(), next};
}

void unpack(std::string_view packed, Pipeline::Snapshot& words) {
    words.resize(packed.size());
    char32_t* word = words.data();
    for (const char* next = packed.data(); next != packed.data() + packed.size(); ++word) {
        *word = static_cast<u8>(*next++);
        if (*word == whole_word_follows) {
            std::memcpy(word, next, sizeof *word);
            next += sizeof *word;
        }
    }
    words.resize(word - words.data());
}

}  // namespace

void TimingMemo::load_pipeline() {
    if (!pipeline_is_current_) {
        unpack(strings_->states[*state_], words_);
        pipeline_.restore(words_);
        pipeline_is_current_ = true;
    }
    state_.reset();
}

unsigned TimingMemo::time_directly(const Block& block, unsigned first, unsigned end, const Cpu& cpu,
                                   SmallEventCounts& counts) {
    load_pipeline();
    const BlockOutcomes& outcomes = cpu.memory.outcomes();
    unsigned emulations = 0;
    bool traps = false;
    for (unsigned index = first; index < end; ++index) {
        const Instruction& instruction = block.instructions[index];
        const bool is_branch = instruction.branch.kind != Branch::Kind::none;
        const Outcome outcome{.skipped = test_bit(cpu.path_bits & block.path_mask, index),
                              .taken = is_branch && cpu.branch_was_taken(),
                              .mispredicted = is_branch && (cpu.path_bits & path::mispredicted) != 0,
                              .fetch = outcomes.fetch(index),
                              .data = outcomes.data(index)};
        count_events(instruction, outcome, timing_, counts);
        if (has_l2_) {
            count_l2_events(outcome, counts);
        }
        pipeline_.advance(instruction, outcome, counts);

        traps = traps || (instruction.emulated && !(outcome.skipped && instruction.annulled_when_skipped));
        if (traps && block.end_of_group(index) == index + 1) {
            pipeline_.drain();
            ++emulations;
            traps = false;
        }
    }
    return emulations;
}

void TimingMemo::drain() {
    pipeline_.drain();
    pipeline_is_current_ = true;
    state_ = drained_state_;
    drained_state_ = state();
}

PipelineState TimingMemo::state() {
    if (!state_) {
        pipeline_.save(words_);
        state_ = strings_->states.number_of(pack(words_, packed_));
        if (*state_ == backlogs_.size()) {
            backlogs_.push_back(pipeline_.backlog());
            check_room();
        }
    }
    return *state_;
}

void TimingMemo::set_state(PipelineState state) {
    pipeline_is_current_ = pipeline_is_current_ && state == state_;
    state_ = state;
}

u64 TimingMemo::path_with_outcomes(const Cpu& cpu) {
    u64 list = 0;
    cpu.memory.outcomes().for_each([&](unsigned place, AccessOutcome outcome) {
        const u64 before = list << 32 | (place + 1);
        const u64* known = outcome_lists_.find(before, outcome.packed());
        list = known != nullptr ? *known
                                : outcome_lists_.insert(before, outcome.packed(), outcome_lists_.size() + 1);
    });
    return cpu.path_bits | list << path::bit_count;
}

[[gnu::flatten]] const Transition& TimingMemo::find_or_compute(const Block& block, PipelineState from,
                                                               const Cpu& cpu) {
    const u64 path = path_with_outcomes(cpu);
    const Transition* known = transitions_.find(key_of(block, from), path);
    return known != nullptr ? *known : compute(block, from, path, cpu);
}

[[gnu::noinline]] const Transition& TimingMemo::compute(const Block& block, PipelineState from, u64 path,
                                                        const Cpu& cpu) {
    set_state(from);
    SmallEventCounts events;
    const unsigned emulations = time_directly(block, 0, block.instructions.size(), cpu, events);
    const PipelineState to = state();
    const i64 cycles = events[Event::cycles] + emulations * emulation_.cost[Event::cycles];
    const Transition& added = transitions_.insert(key_of(block, from), path,
                                                  {to, number_of_events(block.function, emulations, events),
                                                   cycles + backlog_of(to) - backlog_of(from)});
    check_room();
    return added;
}

u32 TimingMemo::number_of_events(FunctionId function, u32 emulations, const SmallEventCounts& events) {
    PackedEvents::write(words_, function, emulations, events);
    const u32 number = strings_->packed_events.number_of(words_);
    if (number == runs_.size()) {
        runs_.push_back(0);
        uncollected_.push_back(0);
        check_room();
    }
    return number;
}

void TimingMemo::check_room() {
    is_full_ = strings_->arena.is_nearly_full() || transitions_.room() <= spare_transitions ||
               outcome_lists_.size() > transitions_.size() + transitions_.room();
}

void TimingMemo::clear(u64 bytes) {
    load_pipeline();
    drained_state_.reset();
    transitions_.clear(bytes / 2);
    outcome_lists_.clear();
    strings_.emplace(bytes / 2);
    backlogs_.clear();
    runs_.clear();
    uncollected_.clear();
    bytes_ = bytes;
    is_full_ = false;
}

}  // namespace pmusim
