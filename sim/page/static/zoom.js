// A TimeView holds charts that share a time axis and zoom together.
"use strict";

/**
 * @typedef {object} TimeChart
 * @property {string} description
 * @property {number} height
 * @property {object} valueAxis
 * @property {() => object[]} datasets It returns the data for the span of time that is in view.
 * @property {(chart: Chart) => void} [paint] It draws custom content, in place of the findings' marks.
 */

/** @typedef {Pick<Finding, "event_index" | "harm_seconds">} Marked This is what the charts need of a finding. */

const badgeSize = 14;

class TimeView {
    /**
     * @param {number} binSeconds
     * @param {number} seconds
     * @param {Marked[]} findings
     * @param {string} axisTitle
     */
    constructor(binSeconds, seconds, findings, axisTitle = "simulated time") {
        this.binSeconds = binSeconds;
        this.duration = Math.max(seconds, binSeconds);
        this.findings = findings;
        this.axisTitle = axisTitle;
        this.from = 0;
        this.to = this.duration;
        /** @type {(() => void)[]} */
        this.redraws = [];
        /** @type {{number: number, finding: Marked, from: number, to: number}[]} */
        this.marks = [];
        /** This is called when the reader has zoomed or panned. */
        this.onZoom = () => {};
        /** @type {Visit} This is called when the reader has clicked a mark. */
        this.onMark = () => {};
    }

    /**
     * Forgets the charts and keeps the zoom. Only an event's own findings are marked, since the worst moment of
     * another event may have done this one no harm.
     * @param {number} event
     */
    turnTo(event) {
        this.redraws = [];
        this.marks = this.findings.flatMap((finding, index) => {
            const harm = finding.event_index === event && finding.harm_seconds;
            return harm ? [{number: index + 1, finding, from: Math.min(harm[0], this.duration), to: harm[1]}] : [];
        });
    }

    /** @returns {Address} */
    range() {
        const isWhole = this.to - this.from >= this.duration;
        return {from: isWhole ? undefined : this.from, to: isWhole ? undefined : this.to};
    }

    /**
     * @param {number} from
     * @param {number} to
     */
    show(from, to) {
        const fewestBins = 8;
        const span = Math.min(this.duration, Math.max(to - from, fewestBins * this.binSeconds));
        const start = Math.min(Math.max((from + to - span) / 2, 0), this.duration - span);
        if (start !== this.from || start + span !== this.to) {
            this.from = start;
            this.to = start + span;
            this.redraws.forEach((redraw) => redraw());
        }
    }

    /**
     * Zooms to a time. At the finding's worst case the view holds all the harm, unless that fills most of the run.
     * @param {Marked} finding
     * @param {number} seconds
     */
    showMoment(finding, seconds) {
        const evidencePrecision = 1e-6;
        const leastRoom = this.duration / 200;
        const longestShown = this.duration / 4;
        const [start, end] = finding.harm_seconds || [seconds, seconds];
        const isWorst = [start, end].some((time) => Math.abs(time - seconds) < evidencePrecision);
        const reach = isWorst ? longestShown : 0;
        const from = Math.min(seconds, Math.max(start, seconds - reach));
        const to = Math.max(seconds, Math.min(end, seconds + reach));
        const room = Math.max((to - from) / 2, leastRoom);
        this.show(from - room, to + room);
    }

    /**
     * @param {number} factor The visible span is multiplied by this.
     * @param {number} centre This time stays where it is.
     */
    scale(factor, centre = (this.from + this.to) / 2) {
        this.show(centre - (centre - this.from) * factor, centre + (this.to - centre) * factor);
    }

    /** @param {number} share The view moves by this fraction of its span. */
    pan(share) {
        const step = (this.to - this.from) * share;
        this.show(this.from + step, this.to + step);
    }

    controls() {
        /** @type {[string, () => void][]} */
        const actions = [["Zoom in", () => this.scale(1 / 2)], ["Zoom out", () => this.scale(2)],
            ["Earlier", () => this.pan(-1 / 2)], ["Later", () => this.pan(1 / 2)],
            ["Whole run", () => this.show(0, this.duration)]];
        return element("div.controls", ...actions.map(([label, action]) => button(label, () => {
            action();
            this.onZoom();
        })));
    }

    /** @param {TimeChart} wanted */
    chart(wanted) {
        const unit = timeUnit(this.duration);
        const timeAxis = {
            type: "linear",
            min: this.from,
            max: this.to,
            title: {display: true, text: `${this.axisTitle} (${unit.name})`, padding: 0},
            ticks: {
                callback: (/** @type {number} */ time) => significant(time / unit.length, 7),
                includeBounds: false,
                maxRotation: 0,
                maxTicksLimit: 11,
                align: "inner",
            },
        };
        const tooltip = {
            title: (/** @type {{parsed: Point}[]} */ [item]) => timeText(item.parsed.x, 6),
            label: (/** @type {{parsed: Point, dataset: {label: string}}} */ item) =>
                `${item.dataset.label}: ${shortText(item.parsed.y)}`,
        };
        const {frame, chart, redraw} = framedChart(wanted.description, wanted.height, wanted.datasets, {
            type: "line",
            data: {},
            options: {
                parsing: false,
                interaction: {mode: "nearest", axis: "x", intersect: false},
                scales: {x: timeAxis, y: wanted.valueAxis},
                plugins: {legend: {display: false}, tooltip: {callbacks: tooltip, displayColors: false}},
            },
            plugins: [{afterDatasetsDraw: wanted.paint || this.markFindings.bind(this)}],
        });
        this.redraws.push(() => {
            Object.assign(chart.options.scales.x, {min: this.from, max: this.to});
            redraw();
        });
        this.listen(frame, chart, !wanted.paint);
        return frame;
    }

    /**
     * Returns the marks that start in view, each with the x coordinates of its line and its badge.
     * @param {Chart} chart
     */
    placedMarks({chartArea, scales}) {
        return this.marks.filter((mark) => mark.from >= this.from && mark.from <= this.to).map((mark) => {
            const x = scales.x.getPixelForValue(mark.from);
            return {...mark, x, middle: Math.min(x, chartArea.right - badgeSize / 2)};
        });
    }

    /**
     * Draws a numbered line where each finding's worst case starts, and a bar for as long as it did harm.
     * @param {Chart} chart
     */
    markFindings(chart) {
        const {ctx, chartArea, scales} = chart;
        ctx.save();
        ctx.font = `bold 10px ${pageStyle.fontFamily}`;
        ctx.textAlign = "center";
        ctx.textBaseline = "middle";
        for (const {number, to, x, middle} of this.placedMarks(chart)) {
            ctx.fillStyle = colour("bad");
            ctx.fillRect(x - 0.5, chartArea.top, 1, chartArea.bottom - chartArea.top);
            ctx.fillRect(x, chartArea.top, scales.x.getPixelForValue(Math.min(to, this.to)) - x, 3);
            ctx.fillRect(middle - badgeSize / 2, chartArea.top, badgeSize, badgeSize);
            ctx.fillStyle = colour("card");
            ctx.fillText(String(number), middle, chartArea.top + badgeSize / 2 + 1);
        }
        ctx.restore();
    }

    /**
     * Returns the nearest mark within a finger's reach.
     * @param {Chart} chart
     * @param {number} pixel
     */
    markAt(chart, pixel) {
        const distance = (/** @type {{middle: number}} */ mark) => Math.abs(mark.middle - pixel);
        return this.placedMarks(chart).sort((one, other) => distance(one) - distance(other))
            .find((mark) => distance(mark) <= badgeSize);
    }

    /**
     * Dragging selects a span, a click follows a mark, Ctrl with the wheel zooms, and a double click shows all.
     * @param {HTMLElement} frame
     * @param {Chart} chart
     * @param {boolean} hasMarks
     */
    listen(frame, chart, hasMarks) {
        const leastDrag = 6;
        const wheelStep = 1.25;
        const wheelPause = 200;
        const selection = element("div.selection");
        const pixelOf = (/** @type {MouseEvent} */ event) => event.clientX - frame.getBoundingClientRect().left;
        const timeAt = (/** @type {number} */ pixel) => chart.scales.x.getValueForPixel(pixel);
        const markUnder = (/** @type {MouseEvent} */ event) => hasMarks && this.markAt(chart, pixelOf(event));
        let anchor = 0;
        let wheelTimer = 0;
        frame.addEventListener("pointerdown", (event) => {
            anchor = pixelOf(event);
            selection.style.width = "0";
            frame.append(selection);
        });
        frame.addEventListener("pointermove", (event) => {
            frame.style.cursor = markUnder(event) ? "pointer" : "";
            selection.style.left = `${Math.min(anchor, pixelOf(event))}px`;
            selection.style.width = `${Math.abs(anchor - pixelOf(event))}px`;
        });
        const finish = (/** @type {PointerEvent} */ event) => {
            const end = pixelOf(event);
            const mark = markUnder(event);
            if (selection.isConnected && Math.abs(anchor - end) >= leastDrag) {
                this.show(timeAt(Math.min(anchor, end)), timeAt(Math.max(anchor, end)));
                this.onZoom();
            } else if (selection.isConnected && mark && event.type === "pointerup" && event.button === 0) {
                this.onMark(mark.finding, mark.from);
            }
            selection.remove();
        };
        frame.addEventListener("pointerup", finish);
        frame.addEventListener("pointerleave", finish);
        frame.addEventListener("pointercancel", () => selection.remove());
        frame.addEventListener("dblclick", () => {
            this.show(0, this.duration);
            this.onZoom();
        });
        frame.addEventListener("wheel", (event) => {
            if (event.ctrlKey) {
                event.preventDefault();
                this.scale(wheelStep ** Math.sign(event.deltaY), timeAt(pixelOf(event)));
                // Browsers limit how often a page may change its address.
                clearTimeout(wheelTimer);
                wheelTimer = setTimeout(() => frame.isConnected && this.onZoom(), wheelPause);
            }
        }, {passive: false});
    }
}
