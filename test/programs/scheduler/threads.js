import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { threadId } from "node:worker_threads";
import { chan, go, gosched, maxProcs, shared, sleep, stats } from "gosched";
import { spinUntil } from "./helpers.js";
import { raise, raised, threadMark, until } from "./record.js";

const STOP = 0;
const gauge = shared(Int32Array, 2 + 64);
const text = "a".repeat(200_000);

/** It has no safepoint, so whoever is inside holds a P. Notes each level of concurrency that occurs. */
function occupyProcessor() {
  Atomics.store(gauge, 1 + Atomics.add(gauge, 0, 1) + 1, 1);
  if (text.indexOf("b") >= 0) throw new Error("There is no b");
  Atomics.sub(gauge, 0, 1);
}

function compute(deadline) {
  while (Date.now() < deadline) occupyProcessor();
}

const LOADS = [
  (deadline) => compute(deadline),
  async (deadline) => {
    const heap = new Map();
    while (Date.now() < deadline) heap.set(await gosched(), occupyProcessor());
  },
  (deadline) => {
    createHash("md5");
    compute(deadline);
  },
  async (deadline) => {
    while (Date.now() < deadline) await readFile(import.meta.filename).then(() => compute(Date.now() + 3));
  },
  (deadline) => new Promise((resolve) => setTimeout(() => resolve(compute(deadline)), 50)),
];

export async function concurrency() {
  const deadline = Date.now() + 1200;
  await Promise.all([...LOADS, ...LOADS, ...LOADS].map((load) => go(load, deadline)));
  return { most: gauge.lastIndexOf(1) - 1, threads: stats().threads };
}

/** Recurses, and at the bottom computes until it finds itself on another thread. */
function descend(depth, home) {
  const label = `level ${depth}`;
  const fraction = depth + 0.25;
  while (depth === 0 && threadMark() === home);
  const below = depth === 0 ? "" : descend(depth - 1, home);
  return `${below}${label}:${fraction};`;
}

function startMobileHogs() {
  return [1, 2].map(() =>
    go(() => {
      while (raised(STOP) === 0);
    }),
  );
}

export async function migration() {
  const hogs = startMobileHogs();
  const replies = chan(1);
  const result = await go(async () => {
    const home = threadMark();
    const big = 2n ** 70n;
    const negativeZero = -0;
    const channel = replies;
    const trail = descend(3, home);
    const hasMoved = threadMark() !== home;
    await channel.send("sent");
    return {
      hasMoved,
      trail,
      big: String(big),
      isNegativeZero: Object.is(negativeZero, -0),
      isSame: channel === replies,
    };
  });
  raise(STOP);
  await Promise.all(hogs);
  return { ...result, reply: await replies.recv(), counted: stats().migrations > 0 };
}

/** The frame holds the method `send` while the argument is computed. */
export async function migrationInsideSend() {
  startMobileHogs();
  const replies = chan(2);
  await go(async () => {
    await replies.send(descend(0, threadMark()));
    replies.trySend(descend(1, threadMark()));
  });
  raise(STOP);
  return [await replies.recv(), await replies.recv()];
}

/** @returns The threads that it ran on, under the same pressure that moves a mobile goroutine. */
export async function pinning() {
  for (let i = 0; i < 3; i++) go(() => spinUntil(() => raised(STOP) > 0));
  const visited = await go(async () => {
    const marks = new Set();
    for (let i = 0; i < 20; i++) marks.add(threadMark(await gosched()));
    return marks.size;
  });
  raise(STOP);
  return visited;
}

export async function spreading(buildsMapLate) {
  const jobs = chan();
  const workers = [1, 2, 3, 4].map(() =>
    go(async () => {
      if (buildsMapLate) await jobs.recv();
      const seen = new Map();
      for await (const job of jobs) seen.set(job, true);
      return seen && threadId;
    }),
  );
  if (buildsMapLate) {
    await sleep(200);
    while (stats().pinned < 4) {
      await jobs.send(0);
      await sleep(5);
    }
  }
  await until(() => stats().pinned === 4);
  jobs.close();
  const threads = await Promise.all(workers);
  return [...new Set(threads)].map((thread) => threads.filter((other) => other === thread).length);
}

/** Each round needs every P running at once, just as the Ms are going to sleep from the round before. */
export async function wakeUps(rounds) {
  const procs = maxProcs();
  for (let round = 1; round <= rounds; round++) {
    const meet = () => {
      raise(STOP);
      while (raised(STOP) < round * procs);
    };
    const spawnAll = () => Promise.all(Array.from({ length: procs }, () => go(meet)));
    await (round % 2 === 0 ? spawnAll() : go(async () => void (await spawnAll())));
    const resumeAt = performance.now() + (round % 16) * 0.02;
    while (performance.now() < resumeAt);
  }
  return raised(STOP) / procs;
}

/** A tree of spawns, which overflows rings and gets stolen. @returns How many goroutines did not run exactly once. */
export async function exactlyOnce(count) {
  const runs = shared(Int32Array, count);
  const grow = (id) => {
    Atomics.add(runs, id, 1);
    for (let child = 300 * id + 1; child <= 300 * id + 300 && child < count; child++) go(grow, child);
  };
  await go(grow, 0);
  await until(() => stats().goroutines === 0);
  return runs.filter((times) => times !== 1).length;
}

export async function manyAlive(count) {
  const gate = chan();
  const results = chan(1024);
  await go(() => {
    for (let i = 0; i < count; i++) {
      go(async () => {
        await gate.recv();
        await results.send(i);
      });
    }
  });
  await until(() => stats().runnable === 0);
  const { goroutines, threads } = stats();
  gate.close();
  const sum = await go(async () => {
    let total = 0;
    for (let i = 0; i < count; i++) total += await results.recv();
    return total;
  });
  return { goroutines, threads, sum };
}

/** @returns The share of one core that the process uses while its goroutines are parked or asleep. */
export async function idleness() {
  const gate = chan();
  await Promise.all([1, 2, 3, 4].map(() => go(compute, Date.now() + 100)));
  const parked = go(() => gate.recv());
  const asleep = go(sleep, 1000);
  await sleep(300);
  const before = process.cpuUsage();
  await sleep(500);
  const { user, system } = process.cpuUsage(before);
  gate.close();
  await Promise.all([parked, asleep]);
  return (user + system) / 500_000;
}
