/** Explores the scenarios whose names start with the argument, or replays one. See docs/proof.md. */
import { parseArgs } from "node:util";
import { describeFailure, KINDS, loadScenarios, summarise } from "./explore.js";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { replay: { type: "string" } } });
const [prefix = ""] = positionals;

const kinds = KINDS.filter((kind) => kind.startsWith(prefix.split(":")[0]));
const loaded = await Promise.all(kinds.map((kind) => loadScenarios(kind)));
const scenarios = loaded.flat().filter(({ name }) => (values.replay ? name === prefix : name.startsWith(prefix)));
if (scenarios.length === 0) throw new Error(`No scenario is called "${prefix}". The kinds are ${KINDS.join(", ")}.`);

for (const scenario of scenarios) {
  const start = performance.now();
  const result = values.replay ? scenario.replay(values.replay) : scenario.explore(scenario.bound ?? 1);
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  if (values.replay) console.log(`${result.trace}\n\n${result.failure ?? "It passes."}`);
  else
    console.log(
      `${scenario.name}: ${result.failure ? describeFailure(scenario.name, result) : summarise(result)}, ${seconds} s`,
    );
  if (!result.failure && result.unseen?.length) console.log(`  No schedule ends in: ${result.unseen.join("; ")}`);
  if (result.failure) process.exitCode = 1;
}
