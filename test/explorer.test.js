import assert from "node:assert/strict";
import { test } from "node:test";
import { describeFailure, KINDS, loadScenarios, summarise } from "./explorer/explore.js";

for (const kind of KINDS) {
  test(`every interleaving of the ${kind} scenarios ends well`, async (t) => {
    for (const scenario of await loadScenarios(kind)) {
      if (scenario.bound === undefined) continue;
      await t.test(scenario.name, (t) => {
        const result = scenario.explore(scenario.bound);
        if (result.failure !== undefined) assert.fail(describeFailure(scenario.name, result));
        assert.deepEqual(result.unseen, [], "Each outcome that a scenario allows must come about");
        t.diagnostic(summarise(result));
      });
    }
  });
}
