// This file shows one overflow step by step.
"use strict";

/** @param {?number} seconds The time is measured from the overflow. */
function offsetText(seconds) {
    if (seconds === null) {
        return "never";
    }
    return seconds === 0 ? "0" : `${seconds < 0 ? "−" : "+"}${timeText(Math.abs(seconds))}`;
}

/** @param {Step} step */
function stepItem(step) {
    const registers = step.registers.map(({name, value, meaning}) =>
        element("li", element("code", `${name} = ${value}`), meaning && element("span.note", ` ${meaning}`)));
    return element(step.seconds === null ? "li.step.missed" : "li.step",
        element("span.when", offsetText(step.seconds)),
        element("div", element("strong.part", step.part), " ", step.text, element("ul", ...registers)));
}

/**
 * @param {Journey} journey
 * @param {string} name This is the name of the journey's event.
 */
function journeySection(journey, name) {
    const lead = `It came ${timeText(journey.seconds, 7)} into the run, and times are counted from then. ` +
        "The registers hold what the simulated hardware held.";
    const title = journey.served ? `One overflow of ${name}, followed` : `An overflow of ${name} that was never served`;
    return section(title, lead, element("ol.journey", ...journey.steps.map(stepItem)));
}

/**
 * @param {Run} run
 * @param {number} index This is the event's index. A run with no events shows the program's own counters.
 */
function journeySections({journeys, report, timeline}, index) {
    const event = report.events[index];
    const chosen = journeys.filter((journey) => journey.event === (event ? index : null));
    if (event && chosen.length === 0 && isSampled(timeline.events[index])) {
        return [section("One overflow", `No counter of the PMU overflowed for ${event.name}. ` +
            "Software events use none: the kernel counts and samples them itself.")];
    }
    return chosen.map((journey) => journeySection(journey, event ? event.name : "the program's own counter"));
}
