// This file wraps Chart.js for the rest of the page.
"use strict";

/**
 * Debian's Chart.js comes without types, so these are the parts that the page touches.
 * @typedef {{x: number, y: number}} Point
 * @typedef {{getPixelForValue(value: number): number, getValueForPixel(pixel: number): number}} Scale
 * @typedef {{min: number, max: number, ticks: object, title: object, grid: object}} Axis
 * @typedef {object} Chart
 * @property {CanvasRenderingContext2D} ctx
 * @property {HTMLCanvasElement} canvas
 * @property {{left: number, right: number, top: number, bottom: number}} chartArea
 * @property {{x: Scale}} scales
 * @property {{datasets: object[]}} data
 * @property {{scales: Record<string, Axis>}} options
 * @property {() => void} update
 * @property {() => void} destroy
 *
 * @typedef {object} ChartLibraryMembers
 * @property {{animation: boolean, font: {family: string}}} defaults
 * @property {(canvas: HTMLCanvasElement) => Chart | undefined} getChart
 */

/** @type {ChartLibraryMembers & (new (canvas: HTMLCanvasElement, configuration: object) => Chart)} */
const ChartLibrary = Reflect.get(window, "Chart");

const pageStyle = getComputedStyle(document.body);
const axisWidth = 64;

/**
 * @param {string} tone One of the style's colours.
 * @param {boolean} faint
 */
function colour(tone, faint = false) {
    return pageStyle.getPropertyValue(`--${tone}`).trim() + (faint ? "38" : "");
}

ChartLibrary.defaults.animation = false;
ChartLibrary.defaults.font.family = pageStyle.fontFamily;

/** @type {WeakMap<HTMLCanvasElement, () => void>} */
const chartRedraws = new WeakMap();

/**
 * Chart.js follows the size of the frame once that is in the document.
 * @param {string} description Screen readers announce this.
 * @param {number} height
 * @param {() => object[]} datasets It is called for each redraw, since the colours and the zoom may have changed.
 * @param {{type: string, data: object, options: object, plugins?: object[]}} configuration
 */
function framedChart(description, height, datasets, configuration) {
    const canvas = document.createElement("canvas");
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", description);
    const frame = element("div.chart", canvas);
    frame.style.height = `${height}px`;
    const options = {maintainAspectRatio: false, ...configuration.options};
    const chart = new ChartLibrary(canvas, {...configuration, options});
    const redraw = () => {
        for (const axis of [chart.options.scales.x, chart.options.scales.y]) {
            Object.assign(axis.ticks, {color: colour("muted")});
            Object.assign(axis.title, {color: colour("muted")});
            Object.assign(axis.grid, {color: colour("line"), borderColor: colour("line"), tickColor: colour("line")});
        }
        chart.data.datasets = datasets();
        chart.update();
    };
    chartRedraws.set(canvas, redraw);
    redraw();
    return {frame, chart, redraw};
}

/** Redraws every chart, because a canvas keeps its old colours when the style changes. */
function recolourCharts() {
    document.querySelectorAll("canvas").forEach((canvas) => {
        const redraw = chartRedraws.get(canvas);
        if (redraw) {
            redraw();
        }
    });
}

/**
 * Replaces what an element holds, and frees the charts that were in it.
 * @param {HTMLElement} parent
 * @param {...Child} children
 */
function refill(parent, ...children) {
    parent.querySelectorAll("canvas").forEach((canvas) => {
        const chart = ChartLibrary.getChart(canvas);
        if (chart) {
            chart.destroy();
        }
    });
    parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/**
 * Returns a y axis. All such axes are equally wide, so that charts above each other line up.
 * @param {string} unit
 */
function valueAxis(unit) {
    return {
        beginAtZero: true,
        title: {display: true, text: unit, padding: 0},
        ticks: {callback: shortText, maxTicksLimit: 5},
        afterFit: (/** @type {{width: number}} */ axis) => (axis.width = axisWidth),
    };
}

/**
 * @param {string} label
 * @param {string} tone
 * @param {Point[]} data
 * @param {object} extra
 */
function lineOf(label, tone, data, extra = {}) {
    return {label, data, borderColor: colour(tone), borderWidth: 1.5, pointRadius: 0, ...extra};
}

/**
 * Returns a dashed line, which shows what a perfect machine would give.
 * @param {string} label
 * @param {Point[]} data
 */
function idealLine(label, data) {
    return lineOf(label, "ink", data, {borderDash: [5, 4], borderWidth: 2, order: -1});
}
