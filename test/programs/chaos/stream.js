// One long stream, which keeps to one thread and takes its shortcuts, until others barge in on its channel.
import assert from "node:assert/strict";
import { chan, go, select, shared, sleep, trySelect } from "gosched";
import { cutShort, draw } from "./common.js";

const LENGTH = 100_000;
const INTRUSIONS = 12;

/** By id. Those of the intruders come after the stream's. */
const arrivals = shared(Uint8Array, LENGTH + 2 * INTRUSIONS);

function arrive(id) {
  if (id !== undefined) Atomics.add(arrivals, id, 1);
}

async function produce(channel) {
  for (let id = 0; id < LENGTH; id++) await channel.send(id);
}

async function consume(channel) {
  let last = -1;
  for await (const id of channel) {
    if (id <= last) throw new Error(`message ${id} came after ${last}`);
    if (id < LENGTH) last = id;
    arrive(id);
  }
}

async function intrude(seed, channel, firstId) {
  for (let id = firstId; id < firstId + INTRUSIONS; id++) {
    await sleep(draw(seed, id, 12));
    const choice = draw(seed + 1, id, 4);
    if (choice === 0) arrive(trySelect({ channel })?.value);
    if (choice === 1) {
      const receiver = go(async () => arrive(await channel.recv()));
      await cutShort(receiver, seed + id);
    }
    if (choice === 2) await select({ out: channel.sending(id) });
    else await channel.send(id);
  }
}

export async function playStream(seed, totals) {
  arrivals.fill(0);
  const channel = chan([0, 16, 1024][draw(seed, 0, 3)]);
  const consumer = go(consume, channel);
  const intruders = [intrude(seed, channel, LENGTH), go(intrude, seed, channel, LENGTH + INTRUSIONS)];
  await Promise.all([go(produce, channel), ...intruders]);
  channel.close();
  await consumer;
  const wrong = arrivals.findIndex((times) => times !== 1);
  assert.equal(wrong, -1, `message ${wrong} of the stream arrived ${arrivals[wrong]} times`);
  totals.messages += arrivals.length;
}
