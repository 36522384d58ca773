// This file shows a run's totals: counts, the ledger, the profile, skid and interrupts.
"use strict";

/** @param {Run} run */
function countsSection({report, timeline}) {
    const rows = report.events.map((event, index) => {
        if (event.status === "not supported") {
            return [element("span", event.name, element("span.note", ` not supported: ${event.reason}`))];
        }
        const nanosecondsInMillisecond = 1e6;
        const countText = (/** @type {number} */ count) => (timeline.events[index].is_clock
            ? `${amountText(count / nanosecondsInMillisecond, 2)} msec`
            : amountText(count));
        const isCounted = event.status === "counted";
        const error = event.excess_count / event.true_count;
        const notable = 0.05;
        return [
            event.name,
            isCounted ? countText(event.count) : event.status,
            countText(event.true_count),
            isCounted && event.true_count > 0 &&
                element(Math.abs(error) > notable ? "strong.wrong" : "span", percentText(error, 2)),
            event.time_enabled_ns > 0 && percentText(event.time_running_ns / event.time_enabled_ns),
        ];
    });
    return section("Counts", "perf scales a count up for the time in which its event had no counter.",
        table(["event", ">perf's count", ">true count", ">error", ">on a counter"], rows));
}

/** @param {EventReport} event */
function ledgerSection(event) {
    const causes = roundedCauses(event, 1);
    const largest = Math.max(...causes.map((cause) => Math.abs(cause.samples)));
    const figures = (/** @type {number} */ samples) => [
        amountText(samples, 1),
        event.expected_samples > 0 && percentText(samples / event.expected_samples),
    ];
    const rows = causes.map(({id, samples, meaning}) => [
        element("div", element("code", id), element("div.note", meaning),
            bar(samples > 0 ? "bad" : "warn", Math.abs(samples) / largest)),
        ...figures(samples),
    ]);
    return section("The ledger", "Every missing sample, by cause. A negative entry added samples.",
        table(["", ">samples", ">share"], [
            ["expected", ...figures(event.expected_samples)],
            ["delivered", ...figures(event.samples)],
            [element("strong", "missing"), ...figures(event.expected_samples - event.samples)],
            ...rows,
        ]));
}

/**
 * Formats the difference of two shares in percentage points.
 * @param {number} difference
 */
function pointsText(difference) {
    const text = amountText(100 * difference, 1);
    return parseFloat(text) > 0 ? `+${text}` : text;
}

/** @param {FunctionShare[]} profile */
function profileSection(profile) {
    const leastShown = 0.001;
    const weight = (/** @type {FunctionShare} */ row) => Math.max(row.true_share, row.sampled_share);
    const largest = Math.max(...profile.map(weight));
    const rows = profile.filter((row) => weight(row) >= leastShown).map((row) => [
        element("div", element("code", row.function), element("span.note", ` ${row.object}`),
            bar("ink", row.true_share / largest), bar("main", row.sampled_share / largest)),
        percentText(row.true_share),
        percentText(row.sampled_share),
        pointsText(row.sampled_share - row.true_share),
    ]);
    return section("True and sampled profile",
        "Where the events happened, and where perf report puts them. The error is in percentage points.",
        legend([["ink", "true"], ["main", "sampled"]]), table(["function", ">true", ">sampled", ">error"], rows));
}

/**
 * @param {Histogram} histogram
 * @param {string} unit
 */
function histogramChart(histogram, unit) {
    const labels = histogram.bins.map(({least, most}) =>
        (least === most ? amountText(least) : `${amountText(least)}–${amountText(most)}`));
    const data = histogram.bins.map((bin) => bin.samples);
    const datasets = () => [{label: "samples", data, backgroundColor: colour("main"), maxBarThickness: 48}];
    return framedChart(`Skid in ${unit}`, chartHeight, datasets, {
        type: "bar",
        data: {labels},
        options: {
            scales: {x: {title: {display: true, text: `skid (${unit})`}}, y: valueAxis("samples")},
            plugins: {legend: {display: false}},
        },
    }).frame;
}

/** @param {Skid} skid */
function skidSection(skid) {
    const lead = `A sample names an instruction that comes on average ${amountText(skid.instructions.mean, 1)} ` +
        `instructions, or ${amountText(skid.cycles.mean, 1)} cycles, after the overflow. ` +
        `${percentText(skid.in_another_function / skid.samples)} of samples land in another function.`;
    return section("Skid", lead, histogramChart(skid.instructions, "instructions"),
        histogramChart(skid.cycles, "cycles"));
}

/** @param {RunReport} report */
function interruptsSection({interrupts}) {
    const cpus = interrupts.length > 0 ? interrupts[0].by_cpu.map((count, cpu) => `>CPU ${cpu}`) : [];
    return section("Interrupts", "As /proc/interrupts would show them.",
        table([">line", "handler", ...cpus], interrupts.map(({line, name, by_cpu: counts}) =>
            [String(line), name, ...counts.map((count) => amountText(count))])));
}

/** @param {RunReport} report */
function userEventsSection(report) {
    const rows = Object.entries(report.user_events).filter(([, count]) => count > 0);
    return section("What the program did", "Exact totals in user mode, whatever perf counted.",
        table(["event", ">count"], rows.map(([name, count]) => [name, amountText(count)])));
}
