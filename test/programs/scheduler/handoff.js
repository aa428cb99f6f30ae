import { execFileSync } from "node:child_process";
import { pbkdf2Sync } from "node:crypto";
import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import { threadId } from "node:worker_threads";
import { chan, configure, go, maxProcs, shared, sleep, stats } from "gosched";
import { spinUntil } from "./helpers.js";
import { note, notes, raise, raised, until } from "./record.js";

const BLOCKED = 0;
const STOP = 1;
const DONE = 2;

/** For waits that only time out. */
const never = shared(Int32Array, 1);

/** A pipe with nothing in it, so that a read waits in the kernel until main writes. */
function openPipe() {
  execFileSync("mkfifo", ["pipe"]);
  return openSync("pipe", constants.O_RDWR);
}

function readByte(fd) {
  raise(BLOCKED);
  return readSync(fd, Buffer.alloc(1), 0, 1);
}

export async function manyBlocked(count, isDeclared) {
  const fd = openPipe();
  const tasks = Array.from({ length: count }, () => (isDeclared ? go.blocking : go)(readByte, fd));
  let servedMeanwhile = 0;
  while (raised(BLOCKED) < count) servedMeanwhile += await go(() => sleep(2).then(() => 1));
  const whileAllBlocked = await Promise.all([1, 2, 3].map((n) => go(() => n * 2)));
  const peak = stats().threads;
  writeSync(fd, Buffer.alloc(count));
  const bytes = (await Promise.all(tasks)).reduce((sum, read) => sum + read);
  await until(() => stats().threads <= maxProcs() + 1);
  const afterwards = await go.blocking(() => "a spare again");
  closeSync(fd);
  return { bytes, whileAllBlocked, wasServed: servedMeanwhile > 0, hadThreadEach: peak > count, afterwards };
}

/** The reader is preempted on its way to the call, and the thread that finds it next has the writer pinned to it. */
export async function preemptedBeforeBlocking() {
  const fd = openPipe();
  const reader = go(() => {
    for (raise(BLOCKED); raised(STOP) === 0; );
    return execFileSync("head", ["-c", "1", "pipe"], { encoding: "utf8" });
  });
  await until(() => raised(BLOCKED) === 1);
  go(async () => {
    raise(STOP);
    await new Promise((resolve) => setTimeout(resolve, 50));
    writeSync(fd, "x");
  });
  return await reader;
}

/** The blocked goroutine has others in its P's own queue. */
export async function queueBehindBlocked() {
  const fd = openPipe();
  const blocked = go(() => {
    for (let i = 0; i < 3; i++) go(note, i);
    go(async () => {
      // A busy machine may preempt the spawner first, and then its read would not block. A closure for `until`
      // would pin this goroutine to the thread that is about to block.
      while (raised(BLOCKED) === 0) await sleep(1);
      writeSync(fd, "x");
    });
    readByte(fd);
    note(9);
  });
  await blocked;
  return { noted: (await notes()).sort(), wasHandedOff: stats().handoffs > 0 };
}

/** Notes whether the goroutine that returns from its call and the hog that took its P ever run together. */
export async function regainsProcessor() {
  const fd = openPipe();
  const inside = shared(Int32Array, 2);
  const occupy = () => {
    if (Atomics.add(inside, 0, 1) > 0) inside[1]++;
    Atomics.sub(inside, 0, 1);
  };
  const returning = go(() => {
    readByte(fd);
    for (const end = Date.now() + 200; Date.now() < end; ) occupy();
    raise(STOP);
  });
  await until(() => raised(BLOCKED) === 1);
  const hog = go(() => {
    writeSync(fd, "x");
    while (raised(STOP) === 0) occupy();
  });
  await Promise.all([returning, hog]);
  return inside[1];
}

/** Ends once the pollers get through three waits for each of main's, which they cannot while each holds the P. */
export async function loopsOfBriefCalls(count) {
  const poll = () => {
    for (; raised(STOP) === 0; raise(DONE)) Atomics.wait(never, 0, 0, 1);
  };
  const tasks = Array.from({ length: count }, () => go(poll));
  await until(() => {
    const before = raised(DONE);
    for (let i = 0; i < 50; i++) Atomics.wait(never, 0, 0, 1);
    return raised(DONE) - before > 3 * 50;
  });
  raise(STOP);
  return (await Promise.all(tasks)).length;
}

/** The goroutine has ended, and its thread's event loop is empty, when the signal aborts. */
export async function listenerBesideHog() {
  const controller = new AbortController();
  await go((signal) => {
    globalThis.keptSignal = signal;
    signal.addEventListener("abort", () => raise(STOP));
  }, controller.signal);
  await sleep(50);
  const hog = go(() => {
    for (raise(BLOCKED); raised(STOP) === 0; );
    return "stopped";
  });
  await until(() => raised(BLOCKED) === 1);
  controller.abort();
  return hog;
}

/** @returns How often a P changed hands, as it does for each goroutine on a detour while another waits. */
export async function quickCallsAfterBlocked(count) {
  const job = (ms) => {
    if (ms > 0) Atomics.wait(never, 0, 0, ms);
    for (let i = 0; i < 2; i++) raise(DONE);
  };
  await go(job, 100);
  await go(() => {
    for (let i = 0; i < count; i++) go(job, i % (count / 5) === 0 ? 30 : 0);
  });
  await until(() => stats().goroutines === 0);
  return stats().handoffs;
}

export async function atThreadLimit() {
  configure({ maxProcs: 1, maxThreads: 4 });
  const fd = openPipe();
  const tasks = Array.from({ length: 10 }, () => go.blocking(readByte, fd));
  await until(() => raised(BLOCKED) === 3);
  await sleep(200);
  const atLimit = { blocked: raised(BLOCKED), threads: stats().threads, short: await go(() => "served") };
  writeSync(fd, Buffer.alloc(10));
  return { ...atLimit, finished: (await Promise.all(tasks)).length };
}

const hash = (rounds) => pbkdf2Sync("password", "salt", rounds, 32, "sha256");

/** A fixed count would take less than a slice on a fast machine. The best time leaves out waits for a core. */
function roundsThatTake(ms) {
  const times = Array.from({ length: 20 }, () => {
    const start = performance.now();
    hash(2000);
    return performance.now() - start;
  });
  return Math.ceil((2000 * ms) / Math.min(...times));
}

function stretch(rounds) {
  hash(rounds);
  raise(DONE);
}

/** The function has only computed so far, so its calls that block are queued as a backlog of computations. */
export async function blockedAfterComputing(count) {
  const fd = openPipe();
  const hashOrRead = (rounds) => (rounds > 0 ? hash(rounds).length : readByte(fd));
  const rounds = roundsThatTake(60);
  await Promise.all([1, 2, 3].map(() => go(hashOrRead, rounds)));
  const reads = Array.from({ length: count }, () => go(hashOrRead, 0));
  await until(() => raised(BLOCKED) === count);
  writeSync(fd, Buffer.alloc(count));
  return (await Promise.all(reads)).reduce((sum, read) => sum + read);
}

export async function opaqueBacklog(count) {
  const rounds = roundsThatTake(40);
  const tasks = Array.from({ length: count }, () => go(stretch, rounds));
  let mostThreads = 0;
  const watcher = setInterval(() => {
    mostThreads = Math.max(mostThreads, stats().threads);
  }, 1);
  await until(() => raised(DONE) >= 8);
  const before = raised(DONE);
  const overtaken = (await go(raised, DONE)) - before;
  await Promise.all(tasks);
  clearInterval(watcher);
  return { mostThreads, overtaken };
}

export async function endlessRegularExpression() {
  go(() => {
    raise(BLOCKED);
    return /^(a+)+$/.test(`${"a".repeat(60)}b`);
  });
  await until(() => raised(BLOCKED) === 1);
  console.log(JSON.stringify(await go(() => "served")));
  process.exit();
}

/** A worker that holds a Map must keep answering, so blocking calls must go to other threads. */
export async function pinnedBesideBlocking() {
  const fd = openPipe();
  const [questions, answers] = [chan(), chan()];
  go(async () => {
    const seen = new Map();
    for await (const question of questions) await answers.send(seen.set(question, threadId).size);
  });
  await questions.send("first");
  await answers.recv();
  const tasks = [1, 2, 3].map(() => go.blocking(readByte, fd));
  await until(() => raised(BLOCKED) === 3);
  await questions.send("second");
  const answer = await answers.recv();
  writeSync(fd, "xyz");
  questions.close();
  await Promise.all(tasks);
  return answer;
}

/** Pins `count` goroutines, each to a thread of its own. They raise STOP once `gate` is closed. */
async function pinToEveryThread(count, gate) {
  const pin = async () => {
    const held = new Map();
    for (raise(DONE); raised(DONE) < count; ) Atomics.wait(never, 0, 0, 1);
    await gate.recv();
    raise(STOP);
    return held.size;
  };
  for (let i = 0; i < count; i++) go.blocking(pin);
  await until(() => raised(DONE) === count && stats().pinned === count);
}

/** More threads have pinned goroutines than may compute, and the blocking calls wait for those goroutines. */
export async function blockersAwaitPinned(count) {
  const gate = chan();
  await pinToEveryThread(count, gate);
  const awaitPinned = () => {
    for (raise(BLOCKED); raised(STOP) < count; ) Atomics.wait(never, 0, 0, 1);
    return raised(STOP);
  };
  const tasks = [1, 2, 3, 4].map(() => go.blocking(awaitPinned));
  await until(() => raised(BLOCKED) === tasks.length);
  gate.close();
  return Promise.all(tasks);
}

/** Each blocks briefly, and then stays pinned to the spare thread that it was given. */
export async function blockersThatStayPinned(count) {
  const [started, gate] = [chan(count), chan()];
  const session = async () => {
    const held = new Map();
    Atomics.wait(never, 0, 0, 1);
    await started.send(true);
    await gate.recv();
    return held.size;
  };
  const tasks = [];
  while (tasks.length < count) {
    tasks.push(go.blocking(session));
    await started.recv();
  }
  await until(() => stats().pinned === count);
  const { threads } = stats();
  gate.close();
  await Promise.all(tasks);
  return threads;
}

/** @returns How many threads were added for eight first calls, while work that pins keeps arriving. */
export async function firstCallsAmidPinning() {
  // This forces a collection, which later threads must not repeat while the call waits.
  shared(Uint8Array, 128 * 2 ** 20);
  const gate = chan();
  const pin = async () => {
    const held = new Map();
    await gate.recv();
    return held.size;
  };
  const stream = setInterval(() => {
    for (let i = 0; i < 5; i++) go(pin);
  }, 1);
  await until(() => stats().pinned > 1000);
  const before = stats().threads;
  const calls = [() => 1, () => 2, () => 3, () => 4, () => 5, () => 6, () => 7, () => 8];
  for (const call of calls) {
    await go.blocking(call);
    await sleep(100);
  }
  const added = stats().threads - before;
  clearInterval(stream);
  gate.close();
  return added;
}

/** No more threads may start, so the calls have to use those with pinned goroutines. */
export async function blockersAtLimitBesidePinned() {
  configure({ maxProcs: 1, maxThreads: 4 });
  const [fd, gate] = [openPipe(), chan()];
  await pinToEveryThread(3, gate);
  const tasks = [1, 2, 3].map(() => go.blocking(readByte, fd));
  await until(() => raised(BLOCKED) === tasks.length);
  writeSync(fd, "xyz");
  gate.close();
  return Promise.all(tasks);
}

export async function pinnedHogs() {
  const hog = (rank) => {
    const heap = [rank];
    raise(DONE);
    spinUntil(() => raised(DONE) === 6 || heap.length === 0);
    return heap[0];
  };
  return Promise.all([0, 1, 2, 3, 4, 5].map((rank) => go(hog, rank)));
}

/** A callback of an idle M blocks it. Work must go to another. */
export async function stuckInCallback() {
  const fd = openPipe();
  await go(() => void setTimeout(() => readSync(fd, Buffer.alloc(1), 0, 1, raise(BLOCKED)), 20));
  await until(() => raised(BLOCKED) === 1);
  return go(() => writeSync(fd, "x"));
}

export async function resizing() {
  const count = 20_000;
  const runs = shared(Int32Array, count);
  const spawner = go(async () => {
    for (let id = 0; id < count; id++) {
      go(() => void Atomics.add(runs, id, 1));
      if (id % 500 === 0) await sleep(2);
    }
    raise(STOP);
  });
  const hogs = [1, 2, 3].map(() => go(() => spinUntil(() => raised(STOP) > 0)));
  const previous = [];
  for (let step = 0; raised(STOP) === 0 || step < 4; step++) {
    previous.push(maxProcs([4, 1, 3, 2][step % 4]));
    await sleep(3);
  }
  await Promise.all([spawner, ...hogs]);
  await until(() => stats().goroutines === 0);
  return { previous: previous.slice(0, 4), wrong: runs.filter((times) => times !== 1).length };
}

/** Run with slices that never end: the retired P's queue can only move by being flushed. */
export async function shrinking() {
  for (let i = 0; i < 2; i++) {
    go(() => {
      raise(BLOCKED);
      spinUntil(() => raised(BLOCKED) === 2);
      for (let n = 0; n < 5; n++) go(spinUntil, () => raised(STOP) > 0);
      raise(DONE);
      spinUntil(() => raised(STOP) > 0);
    });
  }
  await until(() => raised(DONE) === 2);
  const before = stats();
  maxProcs(1);
  const after = stats();
  raise(STOP);
  await notes();
  return { before: before.localQueues, after: after.localQueues, flushed: after.globalQueue >= 5 };
}

/** Run with slices that never end: three goroutines can meet only on three Ps. */
export async function growing() {
  const meet = () => {
    raise(DONE);
    return spinUntil(() => raised(DONE) === 3);
  };
  const tasks = [go(meet), go(meet), go(meet)];
  await until(() => raised(DONE) > 0);
  await sleep(200);
  const before = raised(DONE);
  maxProcs(3);
  return { before, met: await Promise.all(tasks) };
}

export function forkJoin(depth) {
  const count = async (level) => {
    if (level === 0) return 1;
    const [left, right] = [go(count, level - 1), go(count, level - 1)];
    return (await left) + (await right);
  };
  return go(count, depth);
}

/** @returns By how many half slices the promptest tenth of 3 ms sleeps beside a hog were late. Others may lack a core. */
export async function sleeperBesideHog() {
  const hog = go(() => spinUntil(() => raised(STOP) > 0));
  await go(sleep, 100);
  const lateness = await go(async () => {
    const samples = [];
    for (let i = 0; i < 41; i++) {
      const due = performance.now() + 3;
      await sleep(3);
      samples.push(performance.now() - due);
    }
    return samples.sort((a, b) => a - b)[4];
  });
  raise(STOP);
  await hog;
  return Math.floor(lateness / 5);
}
