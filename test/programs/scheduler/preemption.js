// Each case reports whether the waiting goroutine got to run within `patience` milliseconds.
import { createHash } from "node:crypto";
import { chan, go, gosched, stats } from "gosched";
import { recurseUntil, spinUntil } from "./helpers.js";
import { note, noted, notes, raise, raised, until } from "./record.js";

const STOP = 0;
const STARTED = 1;

function isStopped() {
  return raised(STOP) > 0;
}

export function tightLoop(patience) {
  return go(() => {
    go(raise, STOP);
    return spinUntil(isStopped, Date.now() + patience);
  });
}

export function recursion() {
  return go(() => {
    go(raise, STOP);
    return recurseUntil(isStopped);
  });
}

/** The loop is under a constructor, so it cannot unwind and must keep its thread. */
export async function underNativeFrame(patience) {
  class Spinner {
    constructor() {
      this.wasStopped = spinUntil(isStopped, Date.now() + patience);
    }
  }
  const wasStopped = await go(() => {
    go(raise, STOP);
    return new Spinner().wasStopped;
  });
  return { wasStopped, hasGrown: stats().threads > 1 };
}

async function rally(patience) {
  const ball = chan();
  go(async () => {
    for await (const _ of ball) await ball.send(0);
  });
  await gosched();
  go(raise, STOP);
  const deadline = Date.now() + patience;
  while (!isStopped() && Date.now() < deadline) {
    await ball.send(0);
    await ball.recv();
  }
  ball.close();
  return isStopped();
}

export function pingPong(patience) {
  return go(rally, patience);
}

export function spawnChain(patience) {
  const result = chan(1);
  const link = (deadline) => {
    if (isStopped() || Date.now() > deadline) result.trySend(isStopped());
    else go(link, deadline);
  };
  go(() => {
    go(raise, STOP);
    go(link, Date.now() + patience);
  });
  return result.recv();
}

export function ioBesideHog(patience) {
  return go(async () => {
    const hog = go(() => spinUntil(isStopped, Date.now() + patience));
    await new Promise((resolve) => setTimeout(resolve, 30));
    raise(STOP);
    return hog;
  });
}

/** Counts the slices that 30 hogs get between the spawn of a short task and its start. */
export async function shortTaskAmongHogs() {
  for (let i = 0; i < 30; i++) {
    go(() => {
      raise(STARTED);
      spinUntil(isStopped);
    });
  }
  await until(() => raised(STARTED) === 30);
  const short = go(() => stats().preemptions);
  const before = stats().preemptions;
  const slices = (await short) - before;
  raise(STOP);
  return slices;
}

/** A hog needs five slices while fresh work never runs out. */
export async function hogUnderFlood(patience) {
  const flood = () => {
    if (isStopped()) return;
    go(flood);
    go(() => {});
  };
  go(flood);
  const finished = await go(() => {
    const start = stats().preemptions;
    return spinUntil(() => stats().preemptions > start + 5, Date.now() + patience);
  });
  raise(STOP);
  return finished;
}

/** Two goroutines that have used a package, and so hold their threads, must take turns on one P. */
export async function heldThreads() {
  const player = (parity) => {
    createHash("md5");
    for (let turn = parity; turn < 6; turn += 2) {
      spinUntil(() => noted() === turn);
      note(turn);
    }
  };
  await Promise.all([go(player, 0), go(player, 1)]);
  return notes();
}

/**
 * A goroutine with no loop and no wait is cancelled while it is preempted, and resumes just after a loop was stopped.
 * @returns How many of them got to their end.
 */
export async function cancelledBetweenCalls(rounds) {
  for (let round = 1; round <= rounds; round++) {
    const caller = go(() => {
      raise(STARTED);
      recurseUntil(() => raised(STOP) === round);
      note(round);
    });
    await until(() => raised(STARTED) === 2 * round - 1);
    const looper = go(() => {
      raise(STARTED);
      for (;;);
    });
    await until(() => raised(STARTED) === 2 * round);
    raise(STOP);
    caller.cancel();
    looper.cancel();
    await Promise.allSettled([caller, looper]);
  }
  return noted();
}
