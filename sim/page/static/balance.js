// This file rounds the ledger so that the figures on the page add up.
"use strict";

/**
 * A cause with a negative number of samples added some.
 * @typedef {{id: string, samples: number, meaning: string}} Cause
 */

/**
 * Returns the ledger's entries, with the entry for wrong periods split into its biases.
 * @param {EventReport} event
 * @returns {Cause[]}
 */
function causesOf(event) {
    const splitEntry = "period-too-long";
    const biases = Object.entries(event.period_errors || {}).map(([id, samples]) => ({
        id: `${splitEntry}: ${id}`,
        samples,
        meaning: `periods were too ${samples > 0 ? "long" : "short"}: ${pageData.biases[id]}`,
    }));
    const losses = Object.entries(event.ledger).map(([id, samples]) =>
        ({id, samples: id === splitEntry ? samples - samplesOf(biases) : samples, meaning: pageData.losses[id]}));
    return [...losses, ...biases];
}

/** @param {Cause[]} causes */
function samplesOf(causes) {
    return total(causes.map((cause) => cause.samples));
}

/**
 * Rounds by largest remainder, so that the causes add up to `sum`. Those that come to 0 are left out.
 * @param {Cause[]} causes
 * @param {number} sum A whole number, less than 1 away from theirs.
 */
function roundedTo(causes, sum) {
    const remainder = (/** @type {Cause} */ cause) => cause.samples - Math.floor(cause.samples);
    const short = sum - total(causes.map((cause) => Math.floor(cause.samples)));
    return [...causes]
        .sort((one, other) => remainder(other) - remainder(one))
        .map((cause, place) => ({...cause, samples: Math.floor(cause.samples) + (place < short ? 1 : 0)}))
        .filter((cause) => cause.samples !== 0);
}

/**
 * Rounds the gains and the losses, each to the sum that the verdict gives. The largest loss comes first, and
 * the largest gain last.
 * @param {EventReport} event
 * @param {number} decimals
 */
function roundedCauses(event, decimals) {
    const scale = 10 ** decimals;
    const causes = causesOf(event).map((cause) => ({...cause, samples: cause.samples * scale}));
    const gains = causes.filter((cause) => cause.samples < 0);
    const gained = Math.round(-samplesOf(gains));
    const lost = Math.round(event.expected_samples * scale) - event.samples * scale + gained;
    return [...roundedTo(causes.filter((cause) => cause.samples >= 0), lost), ...roundedTo(gains, -gained)]
        .map((cause) => ({...cause, samples: cause.samples / scale}))
        .sort((one, other) => other.samples - one.samples);
}

/**
 * Returns the largest causes, each in its own colour, and then the rest as one entry.
 * @param {Cause[]} causes They are sorted with the largest first.
 * @param {string[]} tones
 * @param {string} verb
 */
function largestCauses(causes, tones, verb) {
    const named = causes.slice(0, tones.length).map(({samples, meaning}, place) =>
        ({tone: tones[place], samples: Math.abs(samples), text: `${verb}, as ${meaning}`}));
    const rest = Math.abs(samplesOf(causes.slice(tones.length)));
    return rest > 0 ? [...named, {tone: "muted", samples: rest, text: `${verb} in other ways; see the ledger`}] : named;
}

/**
 * Returns how many decimals to show. A small number of samples gets one, as in the verdict.
 * @param {EventReport} event
 */
function sampleDecimals(event) {
    const few = 10;
    return event.expected_samples < few ? 1 : 0;
}

/**
 * Returns a bar of the delivered, gained and lost samples, with its legend and the same sum in words.
 * @param {EventReport} event
 */
function balanceOf(event) {
    const decimals = sampleDecimals(event);
    const text = (/** @type {number} */ samples) => amountText(samples, decimals);
    const causes = roundedCauses(event, decimals);
    const losses = causes.filter((cause) => cause.samples > 0);
    const gains = causes.filter((cause) => cause.samples < 0).reverse();
    const lost = samplesOf(losses);
    const gained = -samplesOf(gains);
    const lostParts = largestCauses(losses, ["bad", "warn", "rare"], "lost");
    const gainedParts = largestCauses(gains, ["good", "good"], "gained");

    const extra = Math.min(gained, event.samples);
    const parts = [{tone: "main", samples: event.samples - extra}, {tone: "good", samples: extra}, ...lostParts];
    const whole = Math.max(event.samples + lost, 1);
    const terms = [`${text(event.expected_samples)} expected`, lost > 0 && `− ${text(lost)} lost`,
        gained > 0 && `+ ${text(gained)} gained`, `= ${amountText(event.samples)} delivered`];
    return {
        bar: element("div.balance", ...parts.map((part) => bar(part.tone, part.samples / whole))),
        sum: causes.length > 0 && element("p.sum", terms.filter(Boolean).join(" ")),
        legend: legend([{tone: "main", samples: event.samples, text: "delivered"}, ...lostParts, ...gainedParts]
            .map((part) => [part.tone, `${text(part.samples)} ${part.text}`])),
    };
}
