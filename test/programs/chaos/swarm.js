// Thousands of brief, mobile goroutines and messages. These overflow rings, get stolen, and race their cancellation.
import assert from "node:assert/strict";
import { after, chan, go, group, parallel, select, shared, trySelect } from "gosched";
import { cutShort, dawdle, draw, expect, ignoreCancellation } from "./common.js";

const SIZE = 4096;
const BRANCHES = 300;
const CONSUMERS = 4;
const ITEMS = 200;

/** By id. Module-level views pin nobody. */
const runs = shared(Int32Array, SIZE);
const sent = shared(Int32Array, SIZE);
const received = shared(Int32Array, SIZE);

async function offer(id, seed, left, right) {
  const choice = draw(seed, id, 4);
  if (choice === 0) await select({ left: left.sending(id), right: right.sending(id) });
  else if (choice !== 1 || !trySelect({ right: right.sending(id) })) await (id % 2 === 0 ? left : right).send(id);
  Atomics.add(sent, id, 1);
}

/** One node of a tree of spawns. It offers its id once, unless the offer is cancelled. */
async function grow(id, seed, left, right, done) {
  Atomics.add(runs, id, 1);
  for (let child = BRANCHES * id + 1; child <= BRANCHES * (id + 1) && child < SIZE; child++) {
    go(grow, child, seed, left, right, done);
  }
  if (draw(seed + 1, id, 8) === 0) await cutShort(go(offer, id, seed, left, right), seed + id);
  else await offer(id, seed, left, right);
  await done.send(id);
}

/** @returns False once a channel is closed and drained. */
async function takeOne(seed, left, right) {
  let id;
  if (seed % 3 === 0) ({ value: id } = await select({ left, right, again: left }));
  else if (seed % 3 === 1) ({ value: id } = await select({ left, right }));
  else {
    const { key, value } = await select({ left, right, late: after(0.1) });
    if (key === "late") return true;
    id = value;
  }
  if (id !== undefined) Atomics.add(received, id, 1);
  return id !== undefined;
}

async function consume(seed, left, right) {
  for (let turn = 0; await takeOne(draw(seed, turn, 3), left, right); turn++) {
    if (turn % 8 === 0) await cutShort(go(takeOne, turn, left, right), seed + turn);
  }
  for await (const id of left) Atomics.add(received, id, 1);
  for await (const id of right) Atomics.add(received, id, 1);
}

/** Each child that began has ended by the time that its group has, though one of them may fail. */
async function raiseFamily(seed) {
  const counts = shared(Int32Array, 2);
  const child = async (id) => {
    Atomics.add(counts, 0, 1);
    try {
      await dawdle(seed + id);
      if (id === draw(seed, 0, 2 * ITEMS)) throw new DOMException("gave up", "AbortError");
    } finally {
      Atomics.add(counts, 1, 1);
    }
    return id;
  };
  const ids = Array.from({ length: ITEMS }, (_, id) => id);
  const limit = 1 + draw(seed, 1, 32);
  try {
    const results = await (seed % 2 === 0
      ? group((g) => Promise.all(ids.map((id) => g.go(child, id))), { limit })
      : parallel(ids, child, { limit }).toArray());
    expect(results.join(), ids.join());
    expect(counts[0], ITEMS);
  } catch (error) {
    ignoreCancellation(error);
  }
  expect(counts[1], counts[0]);
}

export async function playSwarm(seed, totals) {
  for (const counts of [runs, sent, received]) counts.fill(0);
  const [left, right, done] = [0, 1, 2].map((index) => chan([0, 1, 64][draw(seed, index, 3)]));
  const others = Array.from({ length: CONSUMERS }, (_, index) => go(consume, seed + index, left, right));
  others.push(raiseFamily(draw(seed, 3, 2 ** 30)), go(raiseFamily, draw(seed, 4, 2 ** 30)));
  go(grow, 0, seed, left, right, done);
  const idSum = await go(async () => {
    let sum = 0;
    for (let i = 0; i < SIZE; i++) sum += await done.recv();
    return sum;
  });
  left.close();
  right.close();
  await Promise.all(others);

  assert.equal(idSum, (SIZE * (SIZE - 1)) / 2);
  for (let id = 0; id < SIZE; id++) {
    assert.equal(runs[id], 1, `runs of goroutine ${id}`);
    assert.ok(sent[id] <= 1 && received[id] === sent[id], `message ${id}: ${sent[id]} sent, ${received[id]} arrived`);
    totals.messages += sent[id];
  }
  totals.children += SIZE;
}
