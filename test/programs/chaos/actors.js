// Goroutines that each take a dozen random steps, of every kind that pins, holds, blocks or preempts a thread.
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { createHash, pbkdf2Sync } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setTimeout as nodeSleep } from "node:timers/promises";
import { after, chan, currentSignal, go, gosched, maxProcs, select, shared, sleep, ticker, transfer } from "gosched";
import { block, compute, draw, expect, ignoreCancellation, waitForGoroutines } from "./common.js";

const ACTORS = 48;
const STEPS = 12;
const CHILDREN = 4;
const CAPACITIES = [0, 0, 1, 16];

/** The ledger has a row for each actor, and one for each step of an actor. Each event adds one to a cell. */
const Actor = Object.freeze({ began: 0, completed: 1, cleanupBegan: 2, cleanupEnded: 3 });
const Step = Object.freeze({ sent: 4, received: 5, spawned: 6, childRan: 7 });
const COLUMNS = 8;

const storage = new AsyncLocalStorage();

function note(ledger, row, column) {
  Atomics.add(ledger, row * COLUMNS + column, 1);
}

function messageFor(row) {
  return row % 3 === 0 ? { row, text: String(row).repeat(row % 200) } : row;
}

function receive(ledger, message) {
  const row = message.row ?? message;
  if (JSON.stringify(message) !== JSON.stringify(messageFor(row))) throw new Error(`message ${row} is damaged`);
  note(ledger, row, Step.received);
}

function child(ledger, row) {
  note(ledger, row, Step.childRan);
  return row;
}

function spawn(start, ledger, row) {
  note(ledger, row, Step.spawned);
  return start(child, ledger, row);
}

async function send(ledger, row, channel) {
  await channel.send(messageFor(row));
  note(ledger, row, Step.sent);
}

async function sendOrGiveUp(ledger, row, first, second) {
  const message = messageFor(row);
  const { key } = await select({ first: first.sending(message), second: second.sending(message), late: after(1) });
  if (key !== "late") note(ledger, row, Step.sent);
}

async function receiveOrGiveUp(ledger, first, second) {
  const { key, value } = await select({ first, second, late: after(2) });
  if (key !== "late") receive(ledger, value);
}

async function cancelReceiver(ledger, channel, ms) {
  const task = go(async () => receive(ledger, await channel.recv()));
  try {
    await sleep(ms);
  } finally {
    task.cancel();
  }
  try {
    await task;
  } catch (error) {
    ignoreCancellation(error);
  }
}

async function echo(...args) {
  await gosched();
  return JSON.stringify([storage.getStore(), ...args]);
}

/** The record of a goroutine is laid out differently for each number of arguments. */
async function callInContext(start, row, count) {
  const args = [row, 0.3, "three", { row }, null].slice(0, count);
  expect(await storage.run(row, () => start(echo, ...args)), JSON.stringify([row, ...args]));
}

async function awaitTick(ms) {
  const ticks = ticker(ms);
  try {
    await ticks.recv();
  } finally {
    ticks.stop();
  }
}

async function takeStep(ledger, row, seed, first, second) {
  const amount = draw(seed, 1, 16);
  switch (draw(seed, 0, 28)) {
    case 0:
      return await sendOrGiveUp(ledger, row, first, second);
    case 1:
      return await receiveOrGiveUp(ledger, first, second);
    case 2:
      return first.trySend(messageFor(row)) && note(ledger, row, Step.sent);
    case 3:
      return await sleep(amount / 4);
    case 4:
      return await gosched();
    case 5:
      return compute(amount > 13 ? amount : 0);
    case 6:
      note(ledger, row, Step.spawned);
      return expect(await go(child, ledger, row), row);
    case 7:
      for (let i = 0; i < CHILDREN; i++) spawn(go, ledger, row);
      return;
    case 8:
      return expect((await Promise.all([spawn(go, ledger, row), spawn(go.blocking, ledger, row)]))[1], row);
    case 9:
      return await cancelReceiver(ledger, first, amount / 8);
    case 10:
      return await go.blocking(block, amount / 2);
    case 11:
      return block(amount > 12 ? 2 * amount : 0);
    case 12:
      return expect((await readFile(import.meta.filename, "utf8"))[0], "/");
    case 13:
      return await nodeSleep(amount / 4, undefined, { signal: currentSignal() });
    case 14:
      return amount > 12 && createHash("sha1") && compute(amount);
    case 15:
      return amount > 13 && pbkdf2Sync("a", "b", 3000 * amount, 8, "sha1");
    case 16:
      return amount === 0 && maxProcs(1 + draw(seed, 2, 4));
    case 17:
      return await new Promise((resolve) => setImmediate(() => resolve(spawn(go, ledger, row))));
    case 18:
      return await callInContext(amount < 12 ? go : go.main, row, amount % 6);
    case 19:
      return expect(await go(async (task) => await task, spawn(go, ledger, row)), row);
    case 20:
      return expect((await go((bytes) => transfer(bytes), transfer(Int32Array.of(row))))[0], row);
    case 21:
      return await awaitTick(1 + amount / 4);
    default:
      return await send(ledger, row, first);
  }
}

/** The ledger is a heap object, which pins whoever holds it. This waits without it, and so can move meanwhile. */
async function roam(seed, channel) {
  let sum = 0;
  for (let i = 0; i < 20; i++) {
    if (draw(seed, i, 2) === 0) await gosched();
    else await sleep(draw(seed, i, 3) / 4);
    sum += i;
  }
  expect(sum, 190);
  await channel.send(seed);
}

async function act(ledger, id, seed, channels) {
  note(ledger, id, Actor.began);
  try {
    for (let step = 0; step < STEPS; step++) {
      const [first, second] = [1, 2].map((index) => channels[draw(seed + step, index + 8, channels.length)]);
      await takeStep(ledger, id * STEPS + step, draw(seed, step, 2 ** 30), first, second);
    }
    note(ledger, id, Actor.completed);
    return id;
  } finally {
    note(ledger, id, Actor.cleanupBegan);
    if (seed % 2 === 0) await sleep(0.2);
    note(ledger, id, Actor.cleanupEnded);
  }
}

/** Holds nothing but channels and a message, so it is mobile while the message is a number. */
async function relay(from, to) {
  for await (const message of from) {
    let isSent = false;
    try {
      await to.send(message);
      isSent = true;
    } finally {
      if (!isSent) await to.send(message);
    }
  }
}

async function collect(ledger, channel) {
  for await (const message of channel) receive(ledger, message);
}

function startActor(ledger, id, seed, channels) {
  const fate = draw(seed, 100, 8);
  const ms = draw(seed, 101, 60);
  const options = fate === 0 ? { timeout: ms } : fate === 1 ? { signal: AbortSignal.timeout(ms) } : {};
  const task = (fate === 2 ? go.blocking : go.with(options))(act, ledger, id, seed, channels);
  if (fate === 3) setTimeout(() => task.cancel(), ms);
  if (fate === 4) task.cancel();
  return task.then(
    (result) => expect(result, id) ?? "completed",
    (error) => {
      if (fate === 2 || fate > 4 || !["AbortError", "TimeoutError"].includes(error.name)) throw error;
      return "cancelled";
    },
  );
}

function audit(ledger, outcomes, totals) {
  const cell = (row, column) => ledger[row * COLUMNS + column];
  for (const [id, outcome] of outcomes.entries()) {
    const began = cell(id, Actor.began);
    assert.ok(began <= 1, `actor ${id} began ${began} times`);
    assert.deepEqual([cell(id, Actor.cleanupBegan), cell(id, Actor.cleanupEnded)], [began, began], `finally of ${id}`);
    if (outcome === "completed") assert.equal(cell(id, Actor.completed), 1, `actor ${id} gave a result`);
    totals[outcome]++;
  }
  for (let row = 0; row < ACTORS * STEPS; row++) {
    assert.equal(cell(row, Step.received), cell(row, Step.sent), `arrivals of message ${row}`);
    assert.equal(cell(row, Step.childRan), cell(row, Step.spawned), `runs of the children of step ${row}`);
    totals.messages += cell(row, Step.sent);
    totals.children += cell(row, Step.spawned);
  }
}

/** @returns What ends the relays and audits the ledger. Call it once the rest of the round is over. */
export async function playActors(seed, totals) {
  const ledger = shared(Int32Array, ACTORS * STEPS * COLUMNS);
  const channels = CAPACITIES.map((capacity) => chan(capacity));
  const sink = chan(draw(seed, 0, 3));
  const relays = channels.map((channel) => go(relay, channel, sink));
  const doomedRelays = channels.map((channel) => go.with({ timeout: draw(seed, 1, 50) })(relay, channel, sink));
  const doomed = Promise.allSettled(doomedRelays);
  const collectors = [go(collect, ledger, sink), collect(ledger, sink)];
  const homecomings = chan();
  for (let i = 0; i < ACTORS; i++) go(roam, seed + i, homecomings);
  const actors = Array.from({ length: ACTORS }, (_, id) => startActor(ledger, id, draw(seed, id, 2 ** 30), channels));

  const roamers = new Set();
  while (roamers.size < ACTORS) {
    const roamer = await homecomings.recv();
    assert.ok(!roamers.has(roamer), "a roaming goroutine ran twice");
    roamers.add(roamer);
  }
  const outcomes = await Promise.all(actors);
  for (const { reason } of await doomed) assert.equal(reason?.name, "TimeoutError");
  return async () => {
    await waitForGoroutines(relays.length + 1);
    for (const channel of channels) channel.close();
    await Promise.all(relays);
    sink.close();
    await Promise.all(collectors);
    await waitForGoroutines(0);
    audit(ledger, outcomes, totals);
  };
}
