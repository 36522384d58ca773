// This file assembles the diagnosis of a real board.
"use strict";

/** @param {DiagnosedFinding} finding */
function isClearFault(finding) {
    return finding.fault && finding.confidence !== "possible";
}

/**
 * @param {DiagnosedFinding} finding
 * @param {number} index
 * @param {?() => void} visit It moves the charts to the finding's worst moment, if they can show that.
 */
function diagnosedCard(finding, index, visit) {
    const labelled = (/** @type {string} */ label, /** @type {string} */ text) =>
        element("p", element("strong", `${label}. `), prose(text));
    const badge = element(isClearFault(finding) ? "span.badge" : "span.badge.doubt", String(index + 1));
    return element("article.finding",
        element("h2", badge, finding.title, " ", element("code", `${finding.id}, ${finding.confidence}`)),
        labelled("Seen", finding.text),
        finding.evidence.length > 0 && element("ul", ...finding.evidence.map((line) => element("li", prose(line)))),
        labelled("Effect", finding.effect),
        finding.alternatives.length > 0 && labelled("Also fits", finding.alternatives.join(", ")),
        labelled("Remedy", finding.advice),
        visit && element("p", button("Go to the worst moment", visit)));
}

/** @param {Replay} replay */
function replaySection({reproduced, text, command, figures}) {
    const rows = figures.map((figure) => [figure.name, figure.board, figure.with_fault, figure.without_fault]);
    const hasPair = figures.some((figure) => figure.without_fault);
    const simulated = hasPair ? [">With the fault", ">Without it"] : [">Simulated", ""];
    return section("Replay", "",
        element(reproduced ? "p.confirmed" : "p.doubted", prose(text)),
        rows.length > 0 && table(["Figure", ">Your board", ...simulated], rows),
        command && element("code.command", command));
}

/** @param {Count[]} counts */
function pastedCountsSection(counts) {
    const mostRows = 200;
    const shown = counts.slice(0, mostRows);
    const rows = shown.map(({name, status, count, running_share: share, place, interval_end: end}) => [
        [end !== null && timeText(end), place, name].filter(Boolean).join(" "),
        status === "counted" ? amountText(count, Number.isInteger(count) ? 0 : 2) : status,
        status === "counted" && percentText(share)]);
    const lead = counts.length > mostRows ? `The first ${mostRows} of ${amountText(counts.length)} rows.` : "";
    return section("Counts", lead, table(["Event", ">Count", ">Running"], rows));
}

/** @param {Recording} recording */
function recordingSection({file, command, events}) {
    const mostRows = 100;
    const rows = events.filter((event) => event.frequency > 0 || event.samples > 0).slice(0, mostRows).map((event) => [
        event.name,
        event.frequency > 0 ? `${amountText(event.frequency)} Hz` : `1 in ${amountText(event.period)}`,
        amountText(event.samples),
        event.running_rate !== null && `${amountText(event.running_rate)} Hz`,
        amountText(event.throttles)]);
    return section(file, "", command.length > 0 && element("code.command", command.join(" ")),
        rows.length > 0 && table(["Event", ">Asked for", ">Samples", ">While running", ">Throttles"], rows));
}

/** @param {RecordedEvent} event */
function cpusSection({name, by_cpu: byCpu}) {
    const most = Math.max(...byCpu.map(({samples}) => samples));
    return byCpu.length > 0 && section("Samples by CPU", name, table(["CPU", "", ">Samples"],
        byCpu.map(({cpu, samples}) => [String(cpu), bar("main", samples / most), amountText(samples)])));
}

/**
 * @param {TimeView} view
 * @param {RecordedEvent} event
 * @param {EventSeries} series
 */
function recordedTimeline(view, event, series) {
    const totals = {samples: event.samples, expected_samples: series.frequency || 1, true_count: event.event_rate || 0};
    // The time for which an event was throttled is part of its sources' time here, and must not count twice.
    const unthrottled = {...series, throttled: []};
    const figures = [
        captioned("Samples per second", "Red may be sleep or idle time, which a recording does not show.",
            [["main", "delivered"], ["dashed", "if never asleep"]],
            sampleRateChart(view, unthrottled, {...totals, expected_samples: 0}, chartHeight)),
        captioned("Period", `${series.is_clock ? "Time" : "Events"} between samples.`,
            [["main", "chosen by the kernel"], ["dashed", "right at the typical rate"]],
            periodChart(view, unthrottled, totals)),
    ];
    if (series.throttled.length > 0) {
        const rest = series.counting.map((sources, bin) => Math.max(0, sources - series.throttled[bin]));
        figures.push(captioned("Lanes", "From the THROTTLE and UNTHROTTLE records.",
            [["good", "not throttled"], ["bad", "throttled"]],
            laneChart(view, [{name: event.name, layers: [["bad", series.throttled], ["good", rest]]}])));
    }
    return overTimeSection(view, event.name, figures);
}

/**
 * @param {Diagnosis} diagnosis
 * @returns {Page}
 */
function diagnosisPage({verdict, read, recordings, counts, findings, next_steps: steps, replay}) {
    const charted = recordings.flatMap((recording) => recording.events.flatMap((event) =>
        (event.series ? [{recording, event, series: event.series}] : [])));
    /** @type {Marked[]} */
    const marked = findings.map(({recording_index: recording, event_index: event, moment_seconds: moment}) => ({
        event_index: charted.findIndex((chart) =>
            recording !== null && event !== null && chart.event === recordings[recording].events[event]),
        harm_seconds: moment === null ? undefined : [moment, moment],
    }));
    const chooser = document.createElement("select");
    chooser.append(...charted.map(({recording, event}) =>
        new Option(recordings.length > 1 ? `${recording.file}: ${event.name}` : event.name)));
    const charts = element("div");
    const cpus = element("div");
    let view = new TimeView(1, 1, []);
    let shown = -1;

    /** @type {Visit} */
    const visit = (finding, seconds) => {
        showEvent(finding.event_index);
        view.showMoment(finding, seconds);
        changeAddress({event: shown + 1, ...view.range()}, true);
    };
    const showEvent = (/** @type {number} */ index) => {
        if (index !== shown && charted[index]) {
            const {recording, event, series} = charted[index];
            shown = chooser.selectedIndex = index;
            view = new TimeView(series.bin_seconds, recording.seconds, marked, "time");
            view.turnTo(index);
            view.onZoom = () => changeAddress(view.range());
            view.onMark = visit;
            refill(charts, recordedTimeline(view, event, series));
            refill(cpus, cpusSection(event));
            fitTables();
        }
    };
    chooser.addEventListener("change", () => {
        showEvent(chooser.selectedIndex);
        changeAddress({event: shown + 1, ...view.range()});
    });

    const cards = findings.map((finding, index) => {
        const {event_index: event, harm_seconds: worst} = marked[index];
        return diagnosedCard(finding, index, event < 0 || !worst ? null : () => {
            visit(marked[index], worst[0]);
            charts.scrollIntoView();
        });
    });
    const tone = findings.some(isClearFault) ? "faulty" : findings.length > 0 ? "incomplete" : "sound";
    const summary = element("div.summary", element("p.score", verdict),
        element("ul.read.note", ...read.map((line) => element("li", line))),
        ...steps.flatMap(({command, why}) =>
            [element("h3", "Next"), element("code.command", command), element("p", prose(why))]));
    const leading = Math.max(0, marked.length > 0 ? marked[0].event_index : 0);
    return {
        element: element("div", element("header", element("h1", element("span.note", "pmusim "), "diagnose")),
            element(`section.card.outcome.${tone}`, summary, cards.length > 0 && element("div", ...cards)),
            replay && replaySection(replay),
            charted.length > 1 && element("label.chooser", "Event ", chooser), charts,
            ...recordings.map(recordingSection), cpus, counts.length > 0 && pastedCountsSection(counts)),
        follow: ({event = 0, from = 0, to = Infinity}) => {
            showEvent(charted[event - 1] ? event - 1 : leading);
            view.show(from, Math.min(to, view.duration));
        },
    };
}
