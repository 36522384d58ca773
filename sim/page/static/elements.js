// This file makes elements and formats numbers. A string only ever becomes a text node.
"use strict";

/** @typedef {Node | string | false | null | undefined} Child Anything but a node or text is left out. */

/**
 * @param {string} description A tag with its classes, as in "p.note".
 * @param {...Child} children
 */
function element(description, ...children) {
    const [tag, ...classes] = description.split(".");
    const made = document.createElement(tag);
    made.classList.add(...classes);
    made.append(...children.flatMap((child) => (child ? [child] : [])));
    return made;
}

/**
 * @param {string} title
 * @param {string} lead
 * @param {...Child} children
 */
function section(title, lead, ...children) {
    return element("section.card", element("h2", title), lead && element("p.note", lead), ...children);
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {string} description This is a tag with its classes, as element() takes it.
 */
function button(label, action, description = "button") {
    const made = element(description, label);
    made.addEventListener("click", action);
    return made;
}

/**
 * @param {string[]} headings A heading that starts with ">" heads a column of numbers.
 * @param {Child[][]} rows
 */
function table(headings, rows) {
    const names = headings.map((heading) => heading.replace(">", ""));
    /**
     * @param {string} tag
     * @param {Child[]} cells
     */
    const row = (tag, cells) => element("tr", ...cells.map((cell, column) => {
        const made = element(headings[column].startsWith(">") ? `${tag}.number` : tag, cell);
        made.dataset.heading = names[column];
        return made;
    }));
    const head = element("thead", row("th", names));
    const body = element("tbody", ...rows.map((cells) => row("td", cells)));
    return element("div.table", element("table", head, body));
}

/** Stacks the cells of each table that is too wide for its frame, so that no figure is cut off. */
function fitTables() {
    const frames = [...document.querySelectorAll(".table")];
    frames.forEach((frame) => frame.classList.remove("stacked"));
    frames.filter((frame) => frame.scrollWidth > frame.clientWidth).forEach((frame) => frame.classList.add("stacked"));
}

/**
 * @param {string} tone One of the style's colours.
 * @param {number} share The bar takes this fraction of its parent's width.
 */
function bar(tone, share) {
    const made = element(`span.bar.${tone}`);
    made.style.width = `${100 * share}%`;
    return made;
}

/** @param {[string, string][]} entries Each is a tone and what it stands for. */
function legend(entries) {
    return element("ul.legend",
        ...entries.map(([tone, meaning]) => element("li", element(`span.swatch.${tone}`), meaning)));
}

/**
 * Renders text from a scenario or a finding, in which backticks mark code.
 * @param {string} text
 */
function prose(text) {
    const pieces = text.split("`");
    return element("span", ...pieces.map((piece, index) => (index % 2 ? element("code", piece) : piece)));
}

/**
 * @param {number} value
 * @param {number} decimals
 */
function amountText(value, decimals = 0) {
    const shown = Math.abs(value) < 0.5 / 10 ** decimals ? 0 : value;
    return shown.toLocaleString("en-US", {minimumFractionDigits: decimals, maximumFractionDigits: decimals});
}

/**
 * @param {number} share
 * @param {number} decimals
 */
function percentText(share, decimals = 1) {
    return `${amountText(100 * share, decimals)}%`;
}

/**
 * @param {number} value
 * @param {number} digits
 */
function significant(value, digits) {
    return String(Number(value.toPrecision(digits)));
}

/**
 * Formats a number with an SI prefix, as in "1.25M".
 * @param {number} value
 */
function shortText(value) {
    const prefixes = ["", "k", "M", "G", "T", "P", "E"];
    const power = Math.max(0, Math.floor(Math.log10(Math.abs(value)) / 3));
    return significant(value / 1000 ** power, 4) + prefixes[power];
}

/**
 * Returns the unit that suits a time, and its length in seconds.
 * @param {number} seconds
 */
function timeUnit(seconds) {
    const units = [{name: "s", length: 1}, {name: "ms", length: 1e-3}, {name: "µs", length: 1e-6}];
    return units.find((unit) => Math.abs(seconds) >= unit.length) || {name: "ns", length: 1e-9};
}

/**
 * @param {number} seconds
 * @param {number} digits
 */
function timeText(seconds, digits = 3) {
    const unit = timeUnit(seconds);
    return `${significant(seconds / unit.length, digits)} ${unit.name}`;
}
