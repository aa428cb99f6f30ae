import { fail, later, log } from "../trace.js";

function heavy() {
  let total = 0;
  for (let i = 0; i < 2000; i++) total += i % 3;
  return total;
}

/** @returns A function that tells how many turns the microtask queue has had. */
function countTurns() {
  let turns = 0;
  (async () => {
    for (; turns < 100; turns++) await null;
  })();
  return () => turns;
}

export async function branchesLoseNoUpdate() {
  let total = 0;
  const branch = async () => {
    for (let i = 0; i < 3; i++) {
      total += heavy();
      await later(total);
    }
  };
  await Promise.all([branch(), branch(), branch()]);
  return total;
}

export async function microtaskOrder() {
  queueMicrotask(() => log("microtask"));
  Promise.resolve()
    .then(() => log("then"))
    .then(() => log("second then"));
  const pending = later("call");
  log(heavy());
  await 0;
  log("first await");
  await pending;
  await new Promise((resolve) => setImmediate(() => resolve(log("immediate"))));
  await new Promise((resolve) => setTimeout(() => resolve(log("timer"))));
}

export async function turnsOfAwaits() {
  const turns = countTurns();
  for (const value of [1, Promise.resolve(), { then: (resolve) => resolve() }]) {
    await value;
    log(turns());
  }
  await later("call");
  log(turns());
  await Promise.all([later("all")]);
  return turns();
}

export async function turnsOfErrors() {
  const turns = countTurns();
  const atOnce = async () => fail("at once");
  const nested = async () => {
    await atOnce();
  };
  for (const action of [atOnce, nested, () => fail("synchronous"), async ({ missing }) => missing]) {
    try {
      await action();
    } catch {
      log(turns());
    }
  }
}

export async function turnsOfLoops() {
  const turns = countTurns();
  const next = () => ({ value: 1 });
  const sources = [
    [1, 2, 3],
    { [Symbol.asyncIterator]: () => ({ next }) },
    { [Symbol.iterator]: () => ({ next, return: () => ({}) }) },
    [],
  ];
  for (const source of sources) {
    let count = 0;
    for await (const _ of source) if (log(turns()) && ++count === 2) break;
    log(turns());
  }
}

export async function callsThatAreNotAwaited() {
  const pending = later(1);
  const wrap = () => later(2);
  log([pending instanceof Promise, wrap() instanceof Promise, await wrap()]);
  log(await Promise.prototype.then.call(pending, (value) => value + 1));
  return (async () => fail("rejects"))().catch((error) => error);
}
