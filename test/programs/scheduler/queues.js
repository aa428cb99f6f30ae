// Run with slices that never end, and with the `internals` of go-scenarios-processes.test.js.
import { after, chan, go, gosched, maxProcs, select, shared, sleep, stats } from "gosched";
import { withLoadsWatched } from "./loads.js";
import { note, noted, notes, until } from "./record.js";

const RING_SIZE = 256;
const MINUTE_MS = 60_000;

const Count = Object.freeze({ holding: 0, released: 1, ran: 2, step: 3 });
const counts = shared(Int32Array, 4);

function advance(count) {
  Atomics.add(counts, count, 1);
  Atomics.notify(counts, count);
}

/** Keeps the caller's P, and uses no core. */
function blockUntil(count, value) {
  for (let seen = Atomics.load(counts, count); seen < value; seen = Atomics.load(counts, count)) {
    Atomics.wait(counts, count, seen);
  }
}

async function holdProcessor(release) {
  // A function that blocks before its first wait would learn to start without a P.
  await gosched();
  advance(Count.holding);
  blockUntil(Count.released, release);
}

/** Until `Count.released` next advances, only one P runs anything. */
async function holdOtherProcessors() {
  const holding = counts[Count.holding] + maxProcs() - 1;
  for (let i = 1; i < maxProcs(); i++) go(holdProcessor, counts[Count.released] + 1);
  await until(() => Atomics.load(counts, Count.holding) === holding);
}

const runs = shared(Int32Array, RING_SIZE + 1);

function runOnce(id) {
  Atomics.add(runs, id, 1);
  advance(Count.ran);
}

/** One more goroutine than `length`, for runnext. @returns The ring's length. */
async function fillRing(length, isForThieves) {
  await gosched();
  const ran = Atomics.load(counts, Count.ran) + length + 1;
  for (let id = 0; id <= length; id++) go(runOnce, id);
  const queued = Math.max(...stats().localQueues);
  if (isForThieves) {
    advance(Count.released);
    blockUntil(Count.ran, ran);
  }
  return queued;
}

/** @returns The lengths that a ring did not reach, or at which some goroutine did not run exactly once. */
export async function everyRingLength() {
  const wrong = [];
  for (let length = 0; length <= RING_SIZE; length++) {
    await holdOtherProcessors();
    for (const isForThieves of maxProcs() > 1 ? [false, true] : [false]) {
      runs.fill(0);
      const queued = await go(fillRing, length, isForThieves);
      await until(() => stats().goroutines === (isForThieves ? 0 : maxProcs() - 1));
      if (queued !== length || runs.some((times, id) => times !== Number(id <= length))) wrong.push(length);
    }
  }
  return wrong;
}

/** Leaves one goroutine in runnext, and when told, displaces it to the ring by another, which then runs. */
async function displaceRunNext(step) {
  await gosched();
  go(() => {});
  advance(Count.step);
  blockUntil(Count.step, step + 2);
  go(async () => {
    advance(Count.step);
    blockUntil(Count.step, step + 4);
  });
}

/** Has the displacement happen before each read of a probe in turn. @returns How many probes found no work. */
export async function falselyEmpty() {
  await holdOtherProcessors();
  let misses = 0;
  for (let position = 0, isInside = true; isInside; position++) {
    const step = counts[Count.step];
    go(displaceRunNext, step);
    await until(() => Atomics.load(counts, Count.step) === step + 1);
    let reads = 0;
    const displace = () => {
      advance(Count.step);
      blockUntil(Count.step, step + 3);
    };
    const onLoad = (_index, view) => view !== counts && reads++ === position && displace();
    if (!withLoadsWatched(globalThis.internals.hasSharedWork, onLoad)) misses++;
    isInside = reads > position;
    if (!isInside) displace();
    // As on a busy machine, the goroutine that displaced it stays blocked for longer than a slice.
    if (position === 0) await sleep(60);
    advance(Count.step);
    await until(() => stats().goroutines === maxProcs() - 1);
  }
  advance(Count.released);
  return misses;
}

/** @returns For each random start, the Ps whose records a thief reads, in order. */
export async function stealOrders() {
  await go(() => {});
  const { steal, processorAt } = globalThis.internals;
  return Array.from({ length: maxProcs() }, (_, start) => {
    const visited = [];
    Math.random = () => (start + 0.5) / maxProcs();
    withLoadsWatched(
      () => steal(0),
      (address) => {
        const index = Math.floor((address - processorAt(0)) / (processorAt(1) - processorAt(0)));
        if (index !== visited.at(-1)) visited.push(index);
      },
    );
    return visited;
  });
}

async function ringAt(id, alarm, resets) {
  const { key, value } = await select({ alarm, resets });
  if (key === "resets") await select({ alarm: value });
  note(id);
}

/**
 * Timer `n` is due after `n` + 1 minutes of a clock that this moves. The odd ones are first set for much later.
 * @returns Their order, and how many had fired after each minute.
 */
export async function timerOrder() {
  const ids = [5, 2, 7, 0, 3, 6, 1, 4];
  const alarms = ids.map((_, id) => after((id + 1) * MINUTE_MS));
  const resets = ids.map(() => chan());
  const hasSettled = () => stats().runnable === 0 && stats().goroutines === ids.length - noted();
  for (const id of ids) {
    go(ringAt, id, id % 2 === 0 ? alarms[id] : after((100 - id) * MINUTE_MS), resets[id]);
    await until(() => stats().runnable === 0);
  }
  for (const id of ids) if (id % 2 === 1) await resets[id].send(alarms[id]);
  const fired = [];
  for (let minute = 1; minute <= ids.length; minute++) {
    globalThis.internals.skip(MINUTE_MS);
    // This wakes the monitor, whose own nap goes by the real clock.
    await go(() => select({ soon: after(1) }));
    await until(() => noted() >= minute && hasSettled());
    fired.push(noted());
  }
  return { order: await notes(), fired };
}
