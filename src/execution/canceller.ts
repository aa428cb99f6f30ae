/** The side of whoever cancels. It holds the goroutine's task, so the record cannot be freed under it. */

import { FIRST_MACHINE, NO_THREAD, onMain, words } from "../memory/arena.ts";
import { compareAndSet, load } from "../memory/atomics.ts";
import { DEFAULT_REASON, G, Kind, Thread, threadRecord } from "../memory/layout.ts";
import { noteCancelled } from "../scheduler/detours.ts";
import { Flag, raiseFlag } from "../scheduler/flag.ts";
import { NOTICE_LISTENER } from "../scheduler/listeners.ts";
import { machinesEnd } from "../scheduler/machines.ts";
import { ready } from "../scheduler/ready.ts";
import { hooks, post } from "../scheduler/threads.ts";
import { clearTimeout, setImmediate, setTimeout } from "../timers.ts";
import { encode } from "../values/encode.ts";
import { freePayload } from "../values/wire.ts";
import { markInterrupted } from "./cancellation.ts";
import { abortError, newRecord } from "./records.ts";
import { askForLoopTurn } from "./running.ts";
import { unpark } from "./unpark.ts";

const LONGEST_PAUSE_MS = 100;

/** Asks a thread to look at one of its pinned goroutines, or with listener 0, at all of them. */
export function askToInterrupt(thread: number, listener: number): void {
  const notice = newRecord(Kind.Started);
  words[notice + G.Listener] = NOTICE_LISTENER;
  words[notice + G.Home] = thread;
  words[notice + G.Case] = listener;
  post(thread, notice);
  if (onMain) hooks.workFromMain();
}

/** Also for one that waits for a spare thread to start on. */
export function wakeIfParkedAndMobile(g: number): void {
  noteCancelled(g);
  if (load(g + G.Home) !== NO_THREAD || !unpark(g)) return;
  markInterrupted(g);
  ready(g, false);
}

/** @returns Whether it is running. */
function reach(g: number): boolean {
  let isRunning = false;
  for (let thread = FIRST_MACHINE, end = machinesEnd(); thread < end; thread++) {
    if (load(threadRecord(thread) + Thread.Current) !== g) continue;
    raiseFlag(thread, Flag.Attention);
    isRunning = true;
  }
  const home = load(g + G.Home);
  if (home >= FIRST_MACHINE) askToInterrupt(home, load(g + G.Listener));
  else wakeIfParkedAndMobile(g);
  return isRunning;
}

/** A reason that cannot cross still rejects the task. The goroutine then sees an AbortError. */
function copyOf(reason: unknown): number {
  try {
    return encode(reason, "the reason");
  } catch {
    return DEFAULT_REASON;
  }
}

/**
 * A goroutine that is just parking can be missed. Rather than make every park check with a barrier, this tries
 * again, until it has found the goroutine not running.
 */
export class Canceller {
  readonly reason: unknown;
  private timer: NodeJS.Timeout | undefined;
  /** It also keeps the task alive. */
  private readonly hasEnded: () => boolean;

  constructor(g: number, reason: unknown, hasEnded: () => boolean) {
    this.hasEnded = hasEnded;
    this.reason = reason === undefined ? abortError() : reason;
    const request = reason === undefined ? DEFAULT_REASON : copyOf(reason);
    if (!compareAndSet(g + G.Cancel, 0, request) && request !== DEFAULT_REASON) freePayload(request);
    this.insist(g, 1);
    // One that was only parking has parked by then, and need not wait for the timer.
    if (this.timer !== undefined) setImmediate(() => hasEnded() || reach(g));
  }

  private insist(g: number, pause: number): void {
    if (this.hasEnded() || (!reach(g) && pause > 1)) return;
    this.timer = setTimeout(() => this.insist(g, Math.min(2 * pause, LONGEST_PAUSE_MS)), pause);
    askForLoopTurn();
  }

  /** For when the goroutine has ended. */
  stop(): void {
    clearTimeout(this.timer);
  }
}
