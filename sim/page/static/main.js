"use strict";

/**
 * A Page stays in the document, and `follow` updates it whenever the address changes.
 * @typedef {{element: HTMLElement, follow: (address: Address) => void}} Page
 */

/** @returns {[string, Page]} */
function titledPage() {
    const {diagnosis, scenario, runs} = pageData;
    if (diagnosis) {
        return ["diagnosis", diagnosisPage(diagnosis)];
    }
    return scenario ? [scenario.title, scenarioPage(scenario, runs)] : [runs[0].program.join(" "), runPage(runs[0])];
}

function showPage() {
    const [title, page] = titledPage();
    document.title = `pmusim: ${title}`;
    document.querySelectorAll("main")[0].append(page.element);
    const follow = () => {
        page.follow(readAddress());
        fitTables();
    };
    follow();
    window.addEventListener("hashchange", follow);
    window.addEventListener("resize", fitTables);
    window.matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolourCharts);
}

showPage();
