// Goroutines that contend for one lock of each kind, and are cancelled while they wait for it or hold it.
import assert from "node:assert/strict";
import { go, shared } from "gosched";
import { Cond, lockThread, Mutex, Once, RWMutex, Semaphore, WaitGroup } from "gosched/sync";
import { cutShort, dawdle, draw, expect, ignoreCancellation } from "./common.js";

const CONTENDERS = 24;
const STEPS = 24;
const PERMITS = 4;
const TOKENS = 2;
/** More than all readers together. */
const WRITER = 1000;

/** The first four hold the weight of whoever is inside. A module-level view pins nobody. */
const Cell = Object.freeze({ mutex: 0, rw: 1, semaphore: 2, tokens: 3, onceBegan: 4, onceEnded: 5, sections: 6 });
const cells = shared(Int32Array, 7);

async function occupy(cell, weight, room, seed) {
  const inside = Atomics.add(cells, cell, weight) + weight;
  try {
    if (inside > room) throw new Error(`lock ${cell} admitted ${inside}, with room for ${room}`);
    Atomics.add(cells, Cell.sections, 1);
    await dawdle(seed);
  } finally {
    Atomics.sub(cells, cell, weight);
  }
}

async function occupyAndUnlock(mutex, cell, seed) {
  try {
    await occupy(cell, WRITER, WRITER, seed);
  } finally {
    mutex.unlock();
  }
}

async function write(mutex, cell, seed) {
  await mutex.lock();
  await occupyAndUnlock(mutex, cell, seed);
}

async function writeOrGiveUp(mutex, cell, seed) {
  try {
    await mutex.lock({ signal: AbortSignal.timeout(1) });
  } catch (error) {
    return ignoreCancellation(error);
  }
  await occupyAndUnlock(mutex, cell, seed);
}

async function read(rw, seed) {
  await rw.readLock();
  try {
    await occupy(Cell.rw, 1, WRITER, seed);
  } finally {
    rw.readUnlock();
  }
}

async function usePermits(semaphore, permits, seed) {
  await semaphore.acquire(permits);
  try {
    await occupy(Cell.semaphore, permits, PERMITS, seed);
  } finally {
    semaphore.release(permits);
  }
}

/** The mutex alone guards the count of tokens. */
async function borrowToken(mutex, cond, seed) {
  await mutex.lock();
  try {
    while (cells[Cell.tokens] === TOKENS) await cond.wait();
    cells[Cell.tokens]++;
  } finally {
    mutex.unlock();
  }
  try {
    await dawdle(seed);
  } finally {
    await mutex.lock();
    cells[Cell.tokens]--;
    cond.broadcast();
    mutex.unlock();
  }
}

async function initialise(once, seed) {
  await once.do(async () => {
    Atomics.add(cells, Cell.onceBegan, 1);
    try {
      await dawdle(seed);
    } finally {
      Atomics.add(cells, Cell.onceEnded, 1);
    }
  });
  expect(Atomics.load(cells, Cell.onceEnded), 1);
}

async function takeStep(seed, mutex, rw, semaphore, once, cond) {
  const choice = draw(seed, 0, 64);
  if (choice === 0) return await lockThread(() => write(mutex, Cell.mutex, seed));
  if (choice === 1) return await writeOrGiveUp(mutex, Cell.mutex, seed);
  if (choice === 2) return await writeOrGiveUp(rw, Cell.rw, seed);
  switch (choice % 8) {
    case 0:
      return await write(mutex, Cell.mutex, seed);
    case 1:
      return await mutex.run(() => occupy(Cell.mutex, WRITER, WRITER, seed));
    case 2:
      return mutex.tryLock() && (await occupyAndUnlock(mutex, Cell.mutex, seed));
    case 3:
      return await write(rw, Cell.rw, seed);
    case 4:
      return await read(rw, seed);
    case 5:
      return await usePermits(semaphore, 1 + draw(seed, 1, PERMITS), seed);
    case 6:
      return await borrowToken(mutex, cond, seed);
    default:
      return await initialise(once, seed);
  }
}

async function contend(seed, finished, mutex, rw, semaphore, once, cond) {
  for (let step = 0; step < STEPS; step++) {
    const stepSeed = draw(seed, step, 2 ** 30);
    if (seed % 3 === 0) await takeStep(stepSeed, mutex, rw, semaphore, once, cond);
    else if (seed % 3 === 1) await go(takeStep, stepSeed, mutex, rw, semaphore, once, cond);
    else await cutShort(go(takeStep, stepSeed, mutex, rw, semaphore, once, cond), stepSeed + 1);
  }
  finished.done();
}

export async function playLocks(seed, totals) {
  cells.fill(0);
  const [mutex, rw, semaphore, finished] = [new Mutex(), new RWMutex(), new Semaphore(PERMITS), new WaitGroup()];
  const locks = [mutex, rw, semaphore, new Once(), new Cond(mutex)];
  finished.add(CONTENDERS + 1);
  for (let id = 0; id < CONTENDERS; id++) go(contend, draw(seed, id, 2 ** 30), finished, ...locks);
  await Promise.all([contend(seed, finished, ...locks), finished.wait(), go(() => finished.wait())]);

  assert.ok(mutex.tryLock() && rw.tryLock(), "a lock was left held");
  await semaphore.acquire(PERMITS);
  assert.deepEqual([...cells.subarray(0, Cell.sections)], [0, 0, 0, 0, 1, 1]);
  totals.lockings += cells[Cell.sections];
}
