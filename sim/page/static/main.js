"use strict";

/**
 * A Page stays in the document, and `follow` updates it whenever the address changes.
 * @typedef {{element: HTMLElement, follow: (address: Address) => void}} Page
 */

function showPage() {
    const {scenario, runs} = pageData;
    document.title = `pmusim: ${scenario ? scenario.title : runs[0].program.join(" ")}`;
    const page = scenario ? scenarioPage(scenario, runs) : runPage(runs[0]);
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
