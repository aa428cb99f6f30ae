import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe } from "node:test";
import { compareForms, programs, readPrograms } from "./support/differential.js";

const TIMEOUT = 20_000;

describe("written cases", () => {
  compareForms(readPrograms(...readdirSync(join(programs, "cases")).map((name) => `cases/${name}`)), TIMEOUT);
});

describe("functions too large for a twin", () => {
  const repeat = (count, write) => Array.from({ length: count }, (_, index) => write(index)).join("\n");
  const text = `import { log } from "./trace.js";
    export function manyCases() { switch (log(1400)) { ${repeat(1500, (n) => `case ${n}: return log(${-n});`)} } }
    export function casesThatFit() { switch (log(400)) { ${repeat(480, (n) => `case ${n}: return log(${-n});`)} } }
    export function manyLiveValues() { return [${repeat(1000, (n) => `log(${n}),`)}]; }`;
  compareForms({ "large.js": text }, TIMEOUT);
});
