#include "tests/cores/isa/oracle/generator.hpp"

#include <algorithm>
#include <cstring>

#include "tests/cores/isa/oracle/random_values.hpp"

namespace pmusim::test::oracle {
namespace {

constexpr unsigned attempts_for_first_word = 300;
constexpr unsigned attempts_for_later_words = 8;
constexpr unsigned attempts_to_steer = 5;

/// Returns the address of an access that faulted or left the permitted areas.
std::optional<u64> stray_address(const Effect& effect) {
    if (effect.trap) {
        const TrapKind kind = effect.trap->kind;
        if (kind == TrapKind::page_fault || kind == TrapKind::alignment_fault) {
            return effect.trap->detail;
        }
    } else if (effect.access) {
        const bool literal = !effect.stored && code_area.contains(*effect.access);
        if (!literal && !data_area.contains(*effect.access)) {
            return effect.access->start;
        }
    }
    return std::nullopt;
}

}  // namespace

Bytes random_data(Random& random, std::endian byte_order) {
    Bytes data(data_area.size);
    for (std::size_t offset = 0; offset < data.size(); offset += sizeof(u64)) {
        u64 value = random.next();
        if (one_in(random, 4)) {
            value = random_code_address(random) << 32 | random_code_address(random);
        } else if (one_in(random, 3)) {
            value = random_vector(random);
        }
        value = byte_order == std::endian::big ? swap_bytes(value) : value;
        std::memcpy(&data[offset], &value, sizeof value);
    }
    return data;
}

u32 random_word(const Pattern& pattern, Random& random) {
    u32 word = (random.next() & ~pattern.mask() & low_mask(pattern.width())) | pattern.value();
    // Wide fields would otherwise never be all zeros or all ones, and many encodings make those special.
    constexpr unsigned letters_to_try = 8;
    for (unsigned attempt = 0; attempt < letters_to_try; ++attempt) {
        const char letter = static_cast<char>((one_in(random, 4) ? 'A' : 'a') + random.below(26));
        const unsigned width = pattern.width_of(letter);
        if (width > 4) {
            word = pattern.insert(word, letter, one_in(random, 2) ? 0 : low_mask(width));
        }
    }
    return word;
}

Generator::Generator(const Target& target, const Suite& suite)
    : target_(target), suite_(suite), random_(suite.seed, "oracle"), bench_(target, EngineKind::step) {}

std::optional<TestCase> Generator::generate(const Table& table, const Row& row) {
    begin(table.mode);
    extend(table, row, attempts_for_first_word);
    if (case_.words.empty() && !ended_) {
        return std::nullopt;
    }
    std::vector<const Table*> tables;
    std::size_t row_count = 0;
    for (const Table& other : suite_.tables) {
        if (other.mode == table.mode) {
            tables.push_back(&other);
            row_count += other.rows.size();
        }
    }
    for (unsigned length = 1; length < suite_.longest_sequence && !ended_; ++length) {
        std::size_t index = random_.below(row_count);
        auto holder = tables.begin();
        for (; index >= (*holder)->rows.size(); ++holder) {
            index -= (*holder)->rows.size();
        }
        if (const Row& next = (*holder)->rows[index]; !next.excluded) {
            extend(**holder, next, attempts_for_later_words);
        }
    }
    return case_;
}

void Generator::begin(u32 mode) {
    // Some sequences run over the page boundary in the middle of the area.
    constexpr u64 start_spread = 96;
    current_.registers = target_.random_registers(mode, random_);
    current_.registers.location.pc =
        align_down(code_area.start + code_area.size / 2 - random_.below(start_spread),
                   target_.instruction_alignment(mode));
    if (suite_.prepare) {
        suite_.prepare(current_.registers, random_);
    }
    current_.data = random_data(random_, target_.instruction_set().byte_order());
    case_ = {.start = current_};
    touched_ = {};
    literals_.clear();
    ended_ = false;
}

void Generator::extend(const Table& table, const Row& row, unsigned attempts) {
    // Refusals end a case, so they are kept rare, unless the row has nothing else.
    const unsigned first_refusal = one_in(random_, 4) ? 0 : attempts_for_first_word / 2;
    for (unsigned attempt = 0; attempt < attempts; ++attempt) {
        const std::optional<Word> word = draw(table, row);
        if (word && try_to_add(*word, table.compare_refusals && attempt >= first_refusal)) {
            return;
        }
    }
}

std::optional<Word> Generator::draw(const Table& table, const Row& row) {
    const Location location = current_.registers.location;
    const u32 drawn = target_.adjust(random_word(row.pattern, random_), row.pattern, table.mode, random_);
    Candidate candidate{row.name, row.pattern, drawn, location, random_};
    if (table.constrain && !table.constrain(candidate)) {
        return std::nullopt;
    }
    if (!table.selects(row, candidate.word)) {
        return std::nullopt;
    }
    const u32 value = table.reencode ? table.reencode(candidate.word) : candidate.word;
    return Word{&row, value, location, target_.encode(value, row.pattern.width(), table.mode)};
}

bool Generator::try_to_add(const Word& word, bool compare_refusals) {
    const Instruction instruction = decode(target_, word);
    const Range place{word.location.pc, word.bytes.size()};
    const bool hides_literal =
        std::ranges::any_of(literals_, [&](Range read) { return read.overlaps(place); });
    // A preload changes only the cache, which no result shows.
    const bool has_hidden_state = instruction.stateful && !instruction.memory.preloads;
    if (instruction.size != place.size || has_hidden_state || hides_literal ||
        !target_.admits(word.value, instruction)) {
        return false;
    }
    if (instruction.synchronises && !compare_refusals) {
        return false;
    }
    bench_.clear();
    for (const Word& earlier : case_.words) {
        bench_.place(earlier);
    }
    bench_.place(word);
    if (instruction.synchronises) {
        return try_as_refusal(word);
    }

    for (unsigned attempt = 0; attempt < attempts_to_steer; ++attempt) {
        Effect effect = bench_.step(current_);
        const Location next = effect.after.registers.location;
        bool steered = false;
        if (const std::optional<u64> stray = stray_address(effect)) {
            steered =
                steer(instruction.memory.address, *stray, random_data_address(instruction.memory.bytes));
        } else if (effect.trap) {
            return false;
        } else if (can_stop_at(next, word, effect)) {
            add(word, instruction, std::move(effect));
            return true;
        } else if (effect.access) {
            steered = steer(instruction.memory.address, effect.access->start,
                            random_data_address(effect.access->size));
        } else {
            steered = steer(instruction.sources, next.pc, random_code_address(random_));
        }
        if (!steered) {
            return false;
        }
    }
    return false;
}

bool Generator::try_as_refusal(const Word& word) {
    const std::optional<Trap> trap = bench_.step(current_).trap;
    if (!trap || trap->kind != TrapKind::undefined_instruction) {
        return false;
    }
    case_.stop = word;
    exercised_.insert(word.row);
    ended_ = true;
    return true;
}

bool Generator::steer(SlotSet slots, u64 from, u64 to) {
    std::vector<Slot> choices;
    slots.without(touched_).for_each([&](Slot choice) {
        if (choice < slot::integer_count) {
            choices.push_back(choice);
        }
    });
    if (choices.empty()) {
        return false;
    }
    const Slot chosen = choices[random_.below(choices.size())];
    u64& value = current_.registers.slots[chosen];
    value = target_.address_format().fit(value + to - from);
    case_.start.registers.slots[chosen] = value;
    return true;
}

u64 Generator::random_data_address(unsigned size) {
    constexpr unsigned alignments = 6;
    return align_down(data_area.start + random_.below(data_area.size - size), bit(random_.below(alignments)));
}

bool Generator::can_stop_at(Location location, const Word& word, const Effect& effect) const {
    constexpr Range mapped_ram{page_size, BareCore::ram_size - page_size};
    constexpr Range data_pages{page_of(data_area.start), 2 * page_size};
    const Range stop{location.pc, target_.breakpoint(location.mode, 0).size()};
    const u64 start = case_.start.registers.location.pc;
    const Range code{start, word.location.pc + word.bytes.size() - start};
    const auto is_hit = [&](Range range) { return range.overlaps(stop); };
    return location.pc % target_.instruction_alignment(location.mode) == 0 && mapped_ram.contains(stop) &&
           !is_hit(data_pages) && !is_hit(code) && std::ranges::none_of(literals_, is_hit) &&
           !(effect.access && is_hit(*effect.access));
}

void Generator::add(const Word& word, const Instruction& instruction, Effect effect) {
    bool changed = effect.access || effect.branched;
    instruction.destinations.for_each([&](Slot written) {
        changed = changed || effect.after.registers.slots[written] != current_.registers.slots[written];
    });
    if (changed || instruction.condition.empty()) {
        exercised_.insert(word.row);
    }
    if (effect.access && code_area.contains(*effect.access)) {
        literals_.push_back(*effect.access);
    }
    touched_ |= instruction.sources | instruction.destinations | instruction.merged | instruction.condition;
    current_ = std::move(effect.after);
    case_.words.push_back(word);
    case_.stop = breakpoint_at(target_, current_.registers.location);
    ended_ = effect.branched || current_.registers.location.pc != word.location.pc + word.bytes.size();
}

}  // namespace pmusim::test::oracle
