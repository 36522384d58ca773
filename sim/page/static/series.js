// This file turns a timeline's bins into as many points as a chart can show.
"use strict";

/**
 * A slot joins the bins from `first` up to but not including `end`. `from` and `to` are in seconds.
 * @typedef {{first: number, end: number, from: number, to: number}} Slot
 */

/**
 * Cuts what is in view into about `count` slots of whole bins.
 * @param {TimeView} view
 * @param {number} count
 */
function slotsOf(view, count) {
    const size = Math.max(1, Math.round((view.to - view.from) / view.binSeconds / count));
    const binCount = Math.ceil(view.duration / view.binSeconds);
    /** @type {Slot[]} */
    const slots = [];
    let first = Math.floor(view.from / view.binSeconds / size) * size;
    while (first < binCount && first * view.binSeconds < view.to) {
        // A sliver at the end would give a wild rate, so the last slot takes it in.
        const end = first + 1.5 * size >= binCount ? binCount : first + size;
        slots.push({first, end, from: first * view.binSeconds, to: Math.min(end * view.binSeconds, view.duration)});
        first = end;
    }
    return slots;
}

/** @param {number[]} values */
function total(values) {
    return values.reduce((sum, value) => sum + value, 0);
}

/**
 * @param {Sums} sums
 * @param {Slot} slot
 */
function sumIn(sums, slot) {
    return total(sums.slice(slot.first, slot.end));
}

/**
 * Returns the time for which an event was enabled and on a CPU.
 * @param {TimeView} view
 * @param {EventSeries} series
 * @param {Slot} slot
 */
function enabledSeconds(view, series, slot) {
    const states = [series.counting, series.paused, series.throttled, series.waiting];
    return total(states.map((state) => sumIn(state, slot))) * view.binSeconds;
}

/**
 * Returns the points of a staircase that has one level for each slot.
 * @param {Slot[]} slots
 * @param {(slot: Slot) => number} level
 */
function staircase(slots, level) {
    return slots.flatMap((slot) => {
        const y = level(slot);
        return [{x: slot.from, y}, {x: slot.to, y}];
    });
}

/**
 * @param {Slot[]} slots
 * @param {(slot: Slot) => number} amount
 */
function perSecond(slots, amount) {
    return staircase(slots, (slot) => amount(slot) / (slot.to - slot.from));
}

/**
 * Returns the least and the greatest values in view, as two staircases with gaps where there is no value.
 * @param {TimeView} view
 * @param {Ranges} ranges
 * @param {number} scale
 */
function envelope(view, ranges, scale = 1) {
    const mostSteps = 1000;
    const shortest = (view.to - view.from) / mostSteps;
    /** @type {{from: number, to: number, least: number, most: number}[]} */
    const steps = [];
    for (const [start, end, least, most] of ranges.filter((range) => range[1] >= view.from && range[0] <= view.to)) {
        const last = steps[steps.length - 1];
        const from = Math.max(start, view.from);
        const to = Math.min(end, view.to);
        // Steps that are too short to see are joined, but never to one that can be seen.
        if (last && to - last.from < shortest) {
            Object.assign(last, {to, least: Math.min(last.least, least), most: Math.max(last.most, most)});
        } else {
            steps.push({from, to, least, most});
        }
    }
    const edge = (/** @type {"least" | "most"} */ side) => steps.flatMap((step, index) => {
        const y = step[side] * scale;
        const next = index + 1 < steps.length ? steps[index + 1].from : Infinity;
        const end = next - step.to < shortest ? next : Math.max(step.to, step.from + shortest);
        return [{x: step.from, y}, {x: end, y}, ...(end < next && next < Infinity ? [{x: end, y: NaN}] : [])];
    });
    return {least: edge("least"), most: edge("most")};
}
