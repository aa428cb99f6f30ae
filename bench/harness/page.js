import { readFileSync, writeFileSync } from "node:fs";
import { chart } from "./chart.js";
import { tables } from "./tables.js";
import { UsageError } from "./usage-error.js";

const page = new URL("../../docs/performance.md", import.meta.url);

const [START, END] = ["<!-- Written by npm run bench -->", "<!-- End of what npm run bench writes -->"];

/** Replaces the chart, and the part of the page between the markers. */
export function writePage(sections) {
  const text = readFileSync(page, "utf8");
  const [start, end] = [text.indexOf(START), text.indexOf(END)];
  if (start < 0 || end < start) throw new UsageError(`docs/performance.md needs the lines ${START} and ${END}.`);
  writeFileSync(page, `${text.slice(0, start)}${START}\n\n${tables(sections)}\n\n${text.slice(end)}`);
  writeFileSync(new URL("performance.svg", page), chart(sections));
}
