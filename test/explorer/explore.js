/** Loading scenarios, exploring one, and replaying one. */
import { readdirSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { bundle } from "./build/bundle.js";
import { explore as search } from "./engine/search.js";
import { Trace } from "./engine/trace.js";
import { World } from "./engine/world.js";

// Node 20 would spend more time optimising the generators than running them. Later versions lack this flag.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=1000000");

export const KINDS = readdirSync(new URL("scenarios", import.meta.url))
  .filter((file) => file.endsWith(".js"))
  .map((file) => file.slice(0, -".js".length));

/** "12:4,30:3" is a switch to thread 4 at step 12, and to thread 3 at step 30. "-" has no switch. */
function spell(schedule) {
  return (
    schedule
      .map((number, i) => (i % 2 === 0 ? `${number}:` : `${number},`))
      .join("")
      .slice(0, -1) || "-"
  );
}

function parse(text) {
  if (!/^(-|\d+:\d+(,\d+:\d+)*)$/.test(text)) throw new Error(`A schedule is like 12:4,30:3, and not ${text}`);
  return text === "-" ? [] : text.split(/[:,]/).map(Number);
}

/** Scenarios make errors by the thousand, and their stacks would take most of the time. This changes the steps too. */
function withoutStacks(action) {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return action();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** EXPLORER_BOUND is a number of preemptions, or "long". */
function chooseBound([quick, long]) {
  const setting = process.env.EXPLORER_BOUND;
  if (!setting || setting === "long") return setting ? long : quick;
  if (!/^\d\d?$/.test(setting)) throw new Error(`EXPLORER_BOUND is a small number or "long", and not ${setting}`);
  return Number(setting);
}

/** @returns The scenarios of one kind, built from the source with `edits`. */
export async function loadScenarios(kind, edits) {
  const world = new World(await bundle(kind, edits));
  return Object.entries(world.scenarios).map(([name, { bounds = [] }]) => ({
    name: `${kind}: ${name}`,
    /** Undefined if this run leaves it out. */
    bound: chooseBound(bounds),
    explore(bound) {
      world.setUp(name);
      const result = withoutStacks(() => search(world, bound));
      const { outcomes } = world.shared;
      const [seen, unseen] = [true, false].map((was) =>
        [...outcomes.keys()].filter((key) => outcomes.get(key) === was),
      );
      return { ...result, seen: seen.sort(), unseen, schedule: spell(result.schedule) };
    },
    replay(schedule) {
      const trace = new Trace();
      world.setUp(name);
      const { failure } = withoutStacks(() => world.run(parse(schedule), undefined, trace));
      return { failure, trace };
    },
  }));
}

export function summarise({ bound, schedules, completed }) {
  return `${schedules} schedules with up to ${bound} preemptions, ${completed} of them run to the end`;
}

export function describeFailure(name, { failure, schedule }) {
  return `${failure}\nTo replay: node test/explorer/cli.js "${name}" --replay=${schedule}`;
}
