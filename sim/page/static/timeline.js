// This file makes the charts that have a time axis.
"use strict";

const chartHeight = 170;

/** @param {EventSeries} series */
function unitOf(series) {
    return series.is_clock ? "ns" : "events";
}

/**
 * @param {string} title
 * @param {string} lead
 * @param {[string, string][]} keys
 * @param {HTMLElement} frame
 */
function captioned(title, lead, keys, frame) {
    const caption = element("figcaption", element("h3", title), legend(keys));
    return element("figure", caption, element("p.note", lead), frame);
}

/**
 * @param {TimeView} view
 * @param {EventSeries} series
 * @param {Pick<EventReport, "samples" | "expected_samples">} event
 * @param {number} height
 */
function sampleRateChart(view, series, event, height) {
    const datasets = () => {
        // A slot with few samples would show mostly the rounding of their number.
        const samplesInSlot = 25;
        const inView = Math.max(event.expected_samples, event.samples) * (view.to - view.from) / view.duration;
        const slots = slotsOf(view, Math.min(Math.max(inView / samplesInSlot, 8), 250));
        const target = (/** @type {Slot} */ slot) => (series.period
            ? sumIn(series.true_events, slot) / series.period
            : enabledSeconds(view, series, slot) * series.frequency);
        const fill = {target: 1, below: colour("bad", true), above: colour("warn", true)};
        return [
            lineOf("delivered", "main", perSecond(slots, (slot) => sumIn(series.samples, slot)), {fill}),
            idealLine("target", perSecond(slots, target)),
        ];
    };
    const axis = {...valueAxis("samples / s"), grace: "8%"};
    return view.chart({description: "Samples per second", height, valueAxis: axis, datasets});
}

/**
 * @param {TimeView} view
 * @param {EventSeries} series
 * @param {number} height
 */
function eventRateChart(view, series, height) {
    const datasets = () => {
        const slots = slotsOf(view, 400);
        const counted = perSecond(slots, (slot) => sumIn(series.counted_events, slot));
        return [
            lineOf("counted", "main", counted, {fill: true, backgroundColor: colour("main", true)}),
            idealLine("true", perSecond(slots, (slot) => sumIn(series.true_events, slot))),
        ];
    };
    const axis = {...valueAxis(`${unitOf(series)} / s`), grace: "8%"};
    return view.chart({description: "Events per second", height, valueAxis: axis, datasets});
}

/**
 * @param {string} label
 * @param {{least: Point[], most: Point[]}} band
 */
function bandOf(label, band) {
    const extra = {borderWidth: 1.25};
    return [
        lineOf(`longest ${label}`, "main", band.most, {...extra, fill: 1, backgroundColor: colour("main", true)}),
        lineOf(`shortest ${label}`, "main", band.least, extra),
    ];
}

/**
 * @param {TimeView} view
 * @param {EventSeries} series
 * @param {Pick<EventReport, "true_count" | "expected_samples">} event
 */
function periodChart(view, series, event) {
    const rightPeriod = (/** @type {Slot} */ slot) => series.period ||
        sumIn(series.true_events, slot) / enabledSeconds(view, series, slot) / series.frequency;
    const datasets = () => [
        ...bandOf("period", envelope(view, series.periods)),
        idealLine("right period", staircase(slotsOf(view, 100), rightPeriod)),
    ];
    // One wild period would flatten all the others on a linear scale.
    const wild = 10;
    const typical = series.period || event.true_count / event.expected_samples;
    const isWild = typical > 0 && series.periods.some(([, , , most]) => most > wild * typical);
    const lowestDecade = 10 ** Math.floor(Math.log10(typical / 2));
    const axis = isWild
        ? {...valueAxis(`${unitOf(series)} (log)`), type: "logarithmic", beginAtZero: false, min: lowestDecade}
        : {...valueAxis(unitOf(series)), grace: "8%"};
    return view.chart({description: "Sampling period", height: chartHeight, valueAxis: axis, datasets});
}

/**
 * @param {TimeView} view
 * @param {Timeline} timeline
 */
function tickChart(view, timeline) {
    const milliseconds = 1000;
    const nominal = [0, view.duration].map((x) => ({x, y: timeline.tick_seconds * milliseconds}));
    const datasets = () => [
        ...bandOf("gap", envelope(view, timeline.tick_spacing, milliseconds)),
        idealLine("1 / HZ", nominal),
    ];
    const axis = {...valueAxis("ms"), grace: "8%"};
    return view.chart({description: "Tick spacing", height: chartHeight, valueAxis: axis, datasets});
}

/** @typedef {{name: string, layers: [string, Sums][]}} Lane Each layer has a tone, and its time in each bin. */

/** @param {Run} run */
function lanesOf(run) {
    /** @type {Lane[]} */
    const lanes = run.timeline.events.map((series, index) => ({
        name: run.report.events[index].name,
        layers: [["bad", series.throttled], ["warn", series.waiting], ["muted", series.paused],
            ["good", series.counting]],
    }));
    lanes.push({name: "time in the PMU's interrupt handler", layers: [["main", run.timeline.pmu_handler]]});
    return lanes;
}

/**
 * @param {TimeView} view
 * @param {Lane[]} lanes
 */
function laneChart(view, lanes) {
    const laneHeight = 38;
    const labelHeight = 16;
    const timeAxisHeight = 48;
    const paint = (/** @type {Chart} */ {ctx, chartArea, scales}) => {
        const slots = slotsOf(view, chartArea.right - chartArea.left);
        const pitch = (chartArea.bottom - chartArea.top) / lanes.length;
        const pixel = (/** @type {number} */ time) =>
            Math.round(scales.x.getPixelForValue(Math.min(Math.max(time, view.from), view.to)));
        lanes.forEach(({name, layers}, index) => {
            const top = chartArea.top + index * pitch + labelHeight;
            ctx.fillStyle = colour("ink");
            ctx.font = `12px ${pageStyle.fontFamily}`;
            ctx.textAlign = "left";
            ctx.textBaseline = "bottom";
            ctx.fillText(name, chartArea.left + 2, top - 1);
            ctx.fillStyle = colour("line");
            ctx.fillRect(chartArea.left, top, chartArea.right - chartArea.left, pitch - labelHeight);
            const tones = layers.map(([tone]) => colour(tone));
            for (const slot of slots) {
                const times = layers.map(([, sums]) => sumIn(sums, slot));
                const whole = Math.max(total(times), (slot.to - slot.from) / view.binSeconds);
                let base = top + pitch - labelHeight;
                times.forEach((time, layer) => {
                    const height = (pitch - labelHeight) * time / whole;
                    base -= height;
                    ctx.fillStyle = tones[layer];
                    ctx.fillRect(pixel(slot.from), base, pixel(slot.to) - pixel(slot.from), height);
                });
            }
        });
    };
    const axis = {...valueAxis("% of time"), ticks: {display: false}, grid: {display: false}};
    const height = lanes.length * laneHeight + timeAxisHeight;
    return view.chart({description: "Lanes", height, valueAxis: axis, datasets: () => [], paint});
}

/**
 * @param {Run} run
 * @param {number} index This is the index of the event to chart.
 * @param {TimeView} view
 */
function timelineSection(run, index, view) {
    const series = run.timeline.events[index];
    const event = run.report.events[index];
    const figures = [];
    if (series && isSampled(series)) {
        figures.push(captioned("Samples per second", "Red is what went missing.",
            [["main", "delivered"], ["dashed", "target"]], sampleRateChart(view, series, event, chartHeight)));
        figures.push(captioned("Period",
            `${series.is_clock ? "Time" : "Events"} between samples. Above the dashes, too few samples come.`,
            [["main", "chosen by the kernel"], ["dashed", "right"]], periodChart(view, series, event)));
    } else if (series) {
        figures.push(captioned("Events per second",
            "Averaged between the moments at which the kernel touched the counter.",
            [["main", "while on a counter"], ["dashed", "true"]], eventRateChart(view, series, chartHeight)));
    }
    figures.push(captioned("Tick spacing",
        run.timeline.tick_spacing.length > 0
            ? "On a busy CPU. Frequency mode assumes that it is 1/HZ."
            : "No CPU was busy from one tick to the next.",
        [["main", "true"], ["dashed", "1 / HZ"]], tickChart(view, run.timeline)));
    if (series) {
        figures.push(captioned("Lanes", "Throttling and multiplexing. A gap is time off the CPU.",
            [["good", "counting"], ["bad", "throttled"], ["warn", "multiplexed out"], ["muted", "paused"]],
            laneChart(view, lanesOf(run))));
    }
    return overTimeSection(view, event && event.name, figures);
}

/**
 * @param {TimeView} view
 * @param {string | undefined} name This is the name of the charted event.
 * @param {HTMLElement[]} figures
 */
function overTimeSection(view, name, figures) {
    const marks = view.marks.length > 0 ? " A number marks a finding's worst moment; click it to go there." : "";
    const lead = `Drag across a chart to zoom.${marks}`;
    const title = element("h2", "Over time", name && element("span.note", ` ${name}`));
    const heading = element("div.heading", element("div", title, element("p.note", lead)), view.controls());
    return element("section.card", heading, element("div.figures", ...figures));
}
