import assert from "node:assert/strict";
import { test } from "node:test";
import { BUGS } from "./explorer/bugs.js";
import { loadScenarios } from "./explorer/explore.js";

const BOUND = 3;

for (const { description, scenario: name, symptom, edit } of BUGS) {
  test(`the explorer catches it if ${description}`, async (t) => {
    const scenario = (await loadScenarios(name.split(":")[0], [edit])).find((candidate) => candidate.name === name);
    const { failure, schedule, bound } = scenario.explore(BOUND);
    assert.match(failure ?? "", symptom);
    assert.ok(bound > 0, "It takes a race to show the bug");
    assert.equal(scenario.replay(schedule).failure.split("\n")[0], failure.split("\n")[0]);
    t.diagnostic(`${schedule}, with ${bound} preemptions: ${failure}`);
  });
}

test("a bug whose text is gone is not planted silently", async () => {
  const edit = { file: "scheduler/ring.ts", within: "popRing", find: "no such text", put: "" };
  await assert.rejects(
    loadScenarios("ring", [edit]),
    /once in popRing of src\/scheduler\/ring.ts, and finds it 0 times/,
  );
});
