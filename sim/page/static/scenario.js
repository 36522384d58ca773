// This file shows a scenario's runs side by side.
"use strict";

/** @param {?number} value */
function figureText(value) {
    const needsNoDecimals = 20;
    if (value === null) {
        return "none";
    }
    return Math.abs(value) >= needsNoDecimals ? amountText(value) : significant(value, 5);
}

/** @param {[number, ?number]} range */
function rangeText([least, most]) {
    const exact = (/** @type {number} */ value) => value.toLocaleString("en-US", {maximumSignificantDigits: 15});
    if (most === null) {
        return `from ${exact(least)}`;
    }
    return least === most ? exact(least) : `${exact(least)} to ${exact(most)}`;
}

/** @param {Figure} figure */
function figureItem(figure) {
    /**
     * @param {string} term
     * @param {Child} value
     */
    const fact = (term, value) => value && element("div", element("dt", term), element("dd", value));
    const value = figureText(figure.simulated) + (figure.by_seed.length > 1 ? "*" : "");
    return element("div.figure", element("strong", figure.name), element("dl",
        fact("simulated", figure.accepted ? value : element("strong.wrong", value)),
        fact("published", figure.published),
        fact("accepted", figure.accept && rangeText(figure.accept)),
        fact("result", figure.accepted ? figure.verdict : element("strong.wrong", figure.verdict))));
}

/**
 * @param {ScenarioRun} described
 * @param {Run} run
 * @param {HTMLElement} opener This link opens the run's whole report.
 */
function runCard(described, run, opener) {
    const smallChart = 130;
    const index = leadingEvent(run);
    const event = run.report.events[index];
    const series = run.timeline.events[index];
    const samples = event !== undefined && isSampled(series);
    const view = viewOf(run);
    view.turnTo(index);
    view.onMark = view.showMoment;
    return element(`article.card.outcome.run.${outcomeOf(run)}`,
        element("h3", described.board, element("div.note", described.label)),
        run.ending && element("p.ending", run.ending),
        samples && sampleScore(event),
        samples && balanceOf(event).bar,
        element("p", run.report.findings.map((finding) => finding.title).join(". ") || "No findings"),
        event && (samples
            ? sampleRateChart(view, series, event, smallChart)
            : eventRateChart(view, series, smallChart)),
        ...described.figures.map(figureItem),
        opener);
}

/**
 * A blank line begins a paragraph, and so does an item of a list, which is indented by two spaces.
 * @param {string} text
 */
function story(text) {
    return text.split(/\n\n|\n(?= {2}\S)/).map((part) => element(part.startsWith(" ") ? "p.item" : "p", prose(part)));
}

/**
 * @param {Scenario} scenario
 * @param {HTMLElement[]} cards
 */
function scenarioOverview(scenario, cards) {
    const verdict = scenario.accepted
        ? "Every figure that has a range is within it."
        : "Some figures are out of range.";
    const hasMedians = scenario.runs.some((run) => run.figures.some((figure) => figure.by_seed.length > 1));
    return element("div",
        element("header", element("h1", scenario.title)),
        element(scenario.accepted ? "section.card.outcome.sound" : "section.card.outcome.faulty",
            element("div", element("p.verdict", verdict), ...story(scenario.story)),
            element("div", ...story(scenario.moral))),
        hasMedians && element("p.note", "* The median over several seeds. Each picture is of seed 1."),
        element("div.runs", ...cards));
}

/**
 * Joins the words into a command line, quoted for a shell.
 * @param {string[]} words
 */
function commandText(words) {
    return words.map((word) => (/^[\w=:,.+@%/-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`)).join(" ");
}

/**
 * Says which of the scenario's runs a report is of.
 * @param {Scenario} scenario
 * @param {number} index
 */
function reportHeading(scenario, index) {
    const described = scenario.runs[index];
    const name = `Run ${index + 1} of ${scenario.runs.length}: ${described.board}, ${described.label}`;
    const title = element("h2", name);
    title.tabIndex = -1;
    const heading = element("nav.card.opened",
        element("div", element("p.note", scenario.title), title,
            element("code", commandText(["pmusim", ...described.arguments]))),
        link("Close", {}));
    return {name, title, heading};
}

/**
 * Shows the overview or, in its place, the whole report of the run that the address names.
 * @param {Scenario} scenario
 * @param {Run[]} runs
 * @returns {Page}
 */
function scenarioPage(scenario, runs) {
    const openers = runs.map((run, index) => link("Whole report", {run: index + 1}));
    const overview = scenarioOverview(scenario,
        runs.map((run, index) => runCard(scenario.runs[index], run, openers[index])));
    const report = element("div");
    /** @type {?{index: number, page: Page}} */
    let opened = null;

    const open = (/** @type {number} */ index) => {
        const {name, title, heading} = reportHeading(scenario, index);
        const page = runPage(runs[index]);
        overview.hidden = true;
        refill(report, heading, page.element);
        document.title = `pmusim: ${name}`;
        window.scrollTo(0, 0);
        title.focus();
        return {index, page};
    };
    const close = (/** @type {number} */ index) => {
        refill(report);
        overview.hidden = false;
        document.title = `pmusim: ${scenario.title}`;
        openers[index].focus();
        openers[index].scrollIntoView({block: "nearest"});
    };
    window.addEventListener("keydown", (event) => {
        if (event.key === "Escape" && opened) {
            location.hash = "";
        }
    });
    return {
        element: element("div", overview, report),
        follow: (address) => {
            const index = (address.run || 0) - 1;
            if (runs[index]) {
                opened = opened && opened.index === index ? opened : open(index);
                opened.page.follow(address);
            } else if (opened) {
                close(opened.index);
                opened = null;
            }
        },
    };
}
