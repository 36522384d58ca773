#include "cores/engine/loop_proof.hpp"

namespace pmusim {

u64 LoopProof::prove(const Registers& registers) {
    // A first pass finds the loop-carried values, and the format in which each wraps.
    carried_.clear();
    propagate();
    for (const Place place : inputs_) {
        const affine::Format format = trends_[place].format;
        const u64 initial = initial_value(place);
        const u64 present = present_value(place, registers);
        const u64 difference = present - initial;
        if (difference != 0 && format.fit(initial) != initial) {
            return 0;
        }
        carried_.push_back(
            {place, difference == 0 ? Trend::constant() : Trend::of(initial, difference, format, never),
             present});
    }

    propagate();
    for (const auto& [place, assumed, value] : carried_) {
        if (trends_[place].stride != assumed.stride) {
            return 0;
        }
        limit(trends_[place].horizon);
    }
    return horizon_ - 1;
}

bool LoopProof::predicts(u64 iterations, const Registers& registers) const {
    return std::ranges::all_of(carried_, [&](const Carried& carried) {
        const Trend& trend = carried.trend;
        return present_value(carried.place, registers) ==
               trend.format.fit(carried.value + iterations * trend.stride);
    });
}

void LoopProof::skip(u64 iterations, Registers& registers) {
    for (const auto& [place, trend, first_value] : carried_) {
        if (trend.stride == 0) {
            continue;
        }
        const u64 value = trend.format.fit(present_value(place, registers) + iterations * trend.stride);
        if (place < slot::count) {
            registers.slots[place] = value;
        } else {
            trace_.write(trace_.cells()[place - slot::count], value);
        }
    }
}

u64 LoopProof::initial_value(Place place) const {
    return place < slot::count ? trace_.initial().slots[place]
                               : trace_.cells()[place - slot::count].initial_value;
}

u64 LoopProof::present_value(Place place, const Registers& registers) const {
    return place < slot::count ? registers.slots[place] : trace_.read(trace_.cells()[place - slot::count]);
}

void LoopProof::propagate() {
    for (const Place place : used_) {
        trends_[place] = Trend::constant();
        is_used_[place] = 0;
    }
    used_.clear();
    inputs_.clear();
    trends_.resize(std::max(trends_.size(), slot::count + trace_.cells().size()));
    is_used_.resize(trends_.size());
    for (const auto& [place, trend, value] : carried_) {
        trends_[place] = trend;
    }
    horizon_ = never;
    for (const LoopTrace::Step& step : trace_.steps()) {
        propagate(step);
    }
}

void LoopProof::propagate(const LoopTrace::Step& step) {
    const Instruction& instruction = *step.instruction;
    limit(constant_for(instruction.condition));
    if (step.skipped) {
        return;
    }
    limit(constant_for(instruction.memory.address));
    const bool is_branch = instruction.branch.kind != Branch::Kind::none;

    const auto* transfer = std::get_if<affine::Transfer>(&instruction.affine);
    if (transfer != nullptr && !is_branch && transfer->registers.size() == step.touch_count) {
        propagate_transfer(step, *transfer);
        return;
    }
    u64 results_constant_for = constant_for(instruction.sources | instruction.merged);
    if (const auto* sum = std::get_if<affine::Sum>(&instruction.affine); sum != nullptr && !is_branch) {
        propagate_sum(step, *sum, results_constant_for);
        return;
    }
    if (const auto* comparison = std::get_if<affine::Comparison>(&instruction.affine)) {
        results_constant_for = comparison_horizon(step, *comparison);
    }
    results_constant_for = propagate_opaque_access(step, results_constant_for);
    write_constants(instruction.destinations, results_constant_for);
    if (is_branch || instruction.may_trap) {
        limit(results_constant_for);
    }
}

void LoopProof::propagate_sum(const LoopTrace::Step& step, const affine::Sum& sum, u64 others_constant_for) {
    const unsigned bits = sum.format.bits;
    u64 horizon = never;
    const Progression left = progression_of(sum.left, step.left, bits, horizon);
    const Progression right = progression_of(sum.right, step.right, bits, horizon);

    if (step.instruction->may_trap) {
        limit(std::min(horizon, flag_horizon(slot::v, left, right, sum.subtract, bits)));
    }
    write_constants(step.instruction->destinations, others_constant_for);
    sum.flags.for_each([&](Slot flag) {
        write(flag, Trend::constant(std::min(horizon, flag_horizon(flag, left, right, sum.subtract, bits))));
    });
    if (sum.destination) {
        const u64 sign = sum.subtract ? ~u64{0} : 1;
        write(*sum.destination, Trend::of(left.value + sign * right.value, left.stride + sign * right.stride,
                                          sum.format, horizon));
    }
}

u64 LoopProof::comparison_horizon(const LoopTrace::Step& step, const affine::Comparison& comparison) {
    u64 horizon = never;
    const Progression left = progression_of(comparison.left, step.left, comparison.bits, horizon);
    const Progression right = progression_of(comparison.right, step.right, comparison.bits, horizon);
    return std::min(horizon, relation_horizon(comparison.relation, left, right, comparison.bits));
}

void LoopProof::propagate_transfer(const LoopTrace::Step& step, const affine::Transfer& transfer) {
    const Instruction& instruction = *step.instruction;
    const bool loads = instruction.memory.kind == MemoryUse::Kind::load;
    const std::span<const LoopTrace::Touch> touches = touches_of(step);
    const unsigned bits = transfer.element.bits;
    const u64 address_constant_for = constant_for(instruction.memory.address | instruction.merged);
    if (!loads) {
        for (std::size_t element = 0; element < touches.size(); ++element) {
            // Only loads of this very size read the cell, so when it wraps does not matter here.
            const Trend source = read(transfer.registers[element]);
            write(place_of(touches[element]),
                  Trend::of(0, source.stride, {.bits = transfer.element.bits}, source.linear_for(bits)));
        }
    }
    write_constants(instruction.destinations, address_constant_for);
    if (loads) {
        for (std::size_t element = 0; element < touches.size(); ++element) {
            const Trend cell = read(place_of(touches[element]));
            write(transfer.registers[element], Trend::of(touches[element].value_before, cell.stride,
                                                         transfer.element, cell.linear_for(bits)));
        }
    }
}

u64 LoopProof::propagate_opaque_access(const LoopTrace::Step& step, u64 sources_constant_for) {
    u64 results_constant_for = sources_constant_for;
    for (const LoopTrace::Touch& touch : touches_of(step)) {
        if (step.instruction->memory.kind == MemoryUse::Kind::load) {
            results_constant_for = std::min(results_constant_for, read(place_of(touch)).constant_for());
        } else {
            write(place_of(touch), Trend::constant(sources_constant_for));
        }
    }
    return results_constant_for;
}

Trend LoopProof::read(Place place) {
    if (is_used_[place] == 0) {
        inputs_.push_back(place);
        write(place, trends_[place]);
    }
    return trends_[place];
}

void LoopProof::write(Place place, const Trend& trend) {
    if (is_used_[place] == 0) {
        is_used_[place] = 1;
        used_.push_back(place);
    }
    trends_[place] = trend;
}

void LoopProof::write_constants(SlotSet slots, u64 horizon) {
    slots.for_each([&](Slot destination) { write(destination, Trend::constant(horizon)); });
}

u64 LoopProof::constant_for(SlotSet slots) {
    u64 horizon = never;
    slots.for_each([&](Slot source) { horizon = std::min(horizon, read(source).constant_for()); });
    return horizon;
}

Progression LoopProof::progression_of(const affine::Term& term, u64 slot_value, unsigned bits, u64& horizon) {
    const Trend trend = read(term.slot);
    const auto factor = static_cast<u64>(term.factor);
    horizon = std::min(horizon, trend.linear_for(bits));
    return {factor * slot_value + term.constant, factor * static_cast<u64>(trend.stride)};
}

std::span<const LoopTrace::Touch> LoopProof::touches_of(const LoopTrace::Step& step) const {
    return std::span(trace_.touches()).subspan(step.first_touch, step.touch_count);
}

}  // namespace pmusim
