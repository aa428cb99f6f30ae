import { chan, go, gosched, stats } from "gosched";
import { spinUntil } from "./helpers.js";
import { note, noted, notes, raise, raised, until } from "./record.js";

const ENTERED = 0;
const RELEASE = 1;

function spawnNotes(count) {
  for (let i = 0; i < count; i++) go(note, i);
}

function queueLengths() {
  const { globalQueue, localQueues } = stats();
  return { global: globalQueue, local: localQueues.reduce((sum, length) => sum + length, 0) };
}

/** Keeps a P busy until `flag` is raised. */
async function occupy(flag) {
  const before = raised(ENTERED);
  go(() => {
    raise(ENTERED);
    spinUntil(() => raised(flag) > 0);
  });
  await until(() => raised(ENTERED) > before);
}

export async function spawning() {
  await go(spawnNotes, 5);
  return notes();
}

export async function overflow() {
  const lengths = await go(() => {
    spawnNotes(258);
    return queueLengths();
  });
  return { lengths, order: await notes() };
}

export async function globalBatch(procs, count) {
  for (let i = 0; i < procs; i++) await occupy(RELEASE + i);
  const tasks = Array.from({ length: count }, () => go(queueLengths));
  const before = queueLengths();
  raise(RELEASE);
  const after = await tasks[0];
  raise(RELEASE + 1);
  return { before, after };
}

export async function stealing() {
  await occupy(RELEASE);
  await go(() => {
    spawnNotes(11);
    raise(RELEASE);
    spinUntil(() => noted() === 11);
  });
  return { order: await notes(), steals: stats().steals };
}

export async function waking(isPinned) {
  await go(async () => {
    const gate = chan();
    go(async () => {
      const heap = isPinned ? [2] : undefined;
      await gate.recv();
      note(heap?.[0] ?? 2);
    });
    await gosched();
    go(note, 3);
    await gate.send(0);
    note(1);
  });
  return notes();
}

export async function yielding() {
  await go(async () => {
    spawnNotes(3);
    await gosched();
    note(9);
  });
  return notes();
}

/** Notes 1 when a chain of 500 hand-offs ends, and 2 when a goroutine in the global queue runs. */
export async function chainAgainstGlobal() {
  go(async () => {
    const ball = chan();
    go(async () => {
      for await (const _ of ball) await ball.send(0);
    });
    await ball.send(0);
    await ball.recv();
    raise(ENTERED);
    spinUntil(() => stats().globalQueue === 1);
    for (let i = 0; i < 250; i++) {
      await ball.send(0);
      await ball.recv();
    }
    note(1);
    ball.close();
  });
  await until(() => raised(ENTERED) > 0);
  go(note, 2);
  return notes();
}
