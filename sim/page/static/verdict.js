// This file makes the top of a run's report: the verdict and the findings.
"use strict";

/** @param {EventSeries} series */
function isSampled(series) {
    return series.frequency > 0 || series.period > 0;
}

/**
 * Returns the index of the event that the first finding is about, or else of the first that counted anything.
 * @param {Run} run
 */
function leadingEvent({report}) {
    return report.findings.length > 0
        ? report.findings[0].event_index
        : Math.max(0, report.events.findIndex((event) => event.count > 0));
}

/**
 * Returns the CSS class of a run's verdict. A run is "sound" if it ended well with no finding, and every event
 * counted what its name says.
 * @param {Run} run
 */
function outcomeOf({ending, report}) {
    if (ending || report.findings.length > 0) {
        return "faulty";
    }
    return report.events.every((event) => event.status === "counted" && !event.is_misnamed) ? "sound" : "incomplete";
}

/** @param {EventReport} event */
function sampleScore(event) {
    return element("p.score", element("strong", amountText(event.samples)),
        ` of ${amountText(event.expected_samples, sampleDecimals(event))} samples`);
}

/**
 * A Visit moves the charts to a time that a finding names.
 * @typedef {(finding: Marked, seconds: number) => void} Visit
 */

/**
 * Each time in the line, which the evidence gives to the microsecond, becomes a button.
 * @param {Marked} finding
 * @param {string} line
 * @param {Visit} visit
 */
function evidenceItem(finding, line, visit) {
    return element("li", ...line.split(/(\d+\.\d{6} s)\b/).map((piece, index) =>
        (index % 2 ? button(piece, () => visit(finding, parseFloat(piece)), "button.time") : prose(piece))));
}

/**
 * @param {Finding} finding
 * @param {number} index
 * @param {Visit} visit
 */
function findingCard(finding, index, visit) {
    const {what_if: whatIf, harm_seconds: worst} = finding;
    const harm = finding.text.replace(`${finding.title}. `, "");
    const evidence = element("ul", ...finding.evidence.map((line) => evidenceItem(finding, line, visit)));
    return element("article.finding",
        element("h2", element("span.badge", String(index + 1)), finding.title, " ", element("code", finding.id)),
        element("p", element("strong", harm), " ", prose(finding.mechanism)),
        whatIf && element(whatIf.confirmed ? "p.confirmed" : "p.doubted",
            element("strong", whatIf.confirmed ? "Confirmed. " : "Not confirmed. "), prose(whatIf.text)),
        worst && element("p", button("Go to the worst moment", () => visit(finding, worst[0]))),
        element("details", element("summary", "The evidence, and what to do on a real board"), evidence,
            element("p", prose(finding.advice))));
}

/**
 * Shows how the run ended, if that was abnormal, and then the result for one event.
 * @param {Run} run
 * @param {number} index This is the event's index.
 */
function verdictSummary({ending, report, timeline}, index) {
    const event = report.events[index];
    const balance = event !== undefined && isSampled(timeline.events[index]) && balanceOf(event);
    return element("div.summary",
        ending && element("p.ending", ending),
        balance && sampleScore(event),
        element("p.verdict", (event || report).verdict.replace(ending, "").trim()),
        ...(balance ? [balance.bar, balance.sum, balance.legend] : []),
        event && event.note && element("p.note", prose(event.note)));
}
