/** The report as one file. All of the user's text is in the data block, which the page only ever shows as text. */
import { readFileSync } from "node:fs";
import type { ReportData } from "./data.ts";
import { STYLES } from "./styles.ts";

export function renderReport(data: ReportData): string {
  const script = readFileSync(new URL("report-page.js", import.meta.url), "utf8");
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>gosched trace</title>
<style>${STYLES}</style>
<header><h1></h1><p id="summary"></p></header>
<section>
  <div class="heading">
    <h2>Timeline</h2>
    <span class="note">Scroll to zoom, drag to move, click a slice to follow its goroutine</span>
    <button id="zoom-out" aria-label="Zoom out">−</button>
    <button id="zoom-in" aria-label="Zoom in">+</button>
    <button id="zoom-all">Whole trace</button>
  </div>
  <div id="timeline"><div><canvas tabindex="0" aria-label="Timeline. Arrow keys move; plus and minus zoom."></canvas></div></div>
</section>
<main>
  <section>
    <div class="heading"><h2>Longest waits</h2><span class="note">The longest for each function and cause</span></div>
    <div id="waits"></div>
  </section>
  <section>
    <div class="heading"><h2>Where the time went</h2><input id="filter" type="search" placeholder="Filter by name or file" aria-label="Filter"></div>
    <div id="breakdown"></div>
  </section>
</main>
<div id="tooltip" hidden></div>
<script id="data" type="application/json">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script type="module">${script}</script>
</html>
`;
}
