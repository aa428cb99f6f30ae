// Generates a project, and times a whole process that loads it and calls through every module.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { makeProject } from "../../test/support/process.js";
import { readArguments, report } from "./protocol.js";

const FAN_OUT = 4;
const HELPERS = 6;

const helper = (id, n) => `
export async function load${n}(source, { limit = ${id + n}, ...rest } = {}) {
  const found = [];
  for (const entry of await source.list(rest)) {
    if (found.length >= limit) break;
    try {
      found.push({ ...entry, label: \`\${entry.name}-${n}\`, tags: entry.tags.filter((tag) => tag !== "${id}") });
    } catch (error) {
      throw new Error("Bad entry in module ${id}", { cause: error });
    }
  }
  return found;
}`;

/** About 100 lines. The modules form a tree, and `total` uses the class and the data of each, but no helper. */
function moduleText(id, count) {
  const children = Array.from({ length: FAN_OUT }, (_, n) => FAN_OUT * id + n + 1).filter((child) => child < count);
  return `${children.map((child) => `import { total as total${child} } from "./${child}.js";`).join("\n")}
const RATES = { low: ${id}, high: ${2 * id} };
export class Ledger {
  entries = [];
  add(amount) {
    this.entries.push(amount);
    return this;
  }
  sum() {
    return this.entries.reduce((sum, amount) => sum + amount, 0);
  }
}
export function total() {
  return new Ledger().add(RATES.low).add(RATES.high).sum()${children.map((child) => ` + total${child}()`).join("")};
}
${Array.from({ length: HELPERS }, (_, n) => helper(id, n)).join("\n")}
`;
}

/**
 * @param {string[]} flags
 * @param {string} call Code that prints what `total` gives.
 */
export function reportProject(flags, call) {
  const { size, variant } = readArguments();
  const modules = Array.from({ length: size }, (_, id) => [`${id}.js`, moduleText(id, size)]);
  const cwd = makeProject({ ...Object.fromEntries(modules), "main.js": `import { total } from "./0.js";\n${call}` });
  const cache = join(cwd, "cache");
  const run = () =>
    execFileSync(process.execPath, [...flags, "main.js"], { cwd, env: { ...process.env, GOSCHED_CACHE: cache } });
  if (variant === "warm") run();
  const start = performance.now();
  const result = Number(run());
  report({ result, ms: performance.now() - start });
}
