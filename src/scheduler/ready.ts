/** Where a goroutine goes when it becomes runnable. */
import { bytes, isInline, MAIN_THREAD, NO_THREAD, onMain, thisThread, words } from "../memory/arena.ts";
import { compareAndSet, exchange } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, GByte, Kind, P, Root, Thread } from "../memory/layout.ts";
import { followHabit, hasHabit } from "./detours.ts";
import { cutExpiredSlice } from "./expiry.ts";
import { dismissHeir, nameHeir, reclaimHeir } from "./heir.ts";
import { listenerAt } from "./listeners.ts";
import { pinnedExpired, pinnedFresh, pinnedNext } from "./own-queue.ts";
import { processor } from "./processor.ts";
import { pushRing } from "./ring.ts";
import { append } from "./shared-queues.ts";
import { noteReady } from "./states.ts";
import { hooks, post, postQuietly, takeAll, wakeThread } from "./threads.ts";
import { wakeIdleProcessor } from "./wakeup.ts";

/** For a goroutine that was just spawned or woken. With `next`, it runs next on the caller's P. */
export function ready(g: number, next: boolean): void {
  const home = words[g + G.Home];
  noteReady(g);
  if (home === NO_THREAD) readyMobile(g, next);
  else if (home === thisThread) listenerAt(words[g + G.Listener]).wake(g, next);
  else post(home, g);
  if (onMain && home !== thisThread) hooks.workFromMain();
}

/**
 * For a sender whose value has only joined a full buffer. With every P busy, waking main for each free slot would take
 * a core from the receivers each time. So it sleeps on until one of them runs dry, or the monitor's next pass.
 */
export function readyUnhurried(g: number): void {
  if (words[g + G.Home] !== MAIN_THREAD || processor === 0 || words[Root.Idleness] !== 0 || isInline) ready(g, false);
  else postQuietly(MAIN_THREAD, g, Thread.Inbox);
}

function readyGlobally(g: number): void {
  if (hasHabit(g)) {
    followHabit(g);
    return;
  }
  append(Root.GlobalQueue, g);
  if (words[Root.Idleness] === 0) cutExpiredSlice();
}

function readyMobile(g: number, next: boolean): void {
  const p = processor;
  if (p === 0) {
    readyGlobally(g);
  } else if (!next) {
    pushRing(p, g);
  } else if (mayBeHeir(g, p) && nameHeir(g)) {
    return;
  } else {
    demoteOwnNext();
    const displaced = exchange(p + P.RunNext, g);
    if (displaced !== 0) pushRing(p, displaced);
  }
  wakeIdleProcessor();
}

/** Spawns come in runs, in which each would only displace the last. */
function mayBeHeir(g: number, p: number): boolean {
  return bytes[4 * g + GByte.Kind] === Kind.Started && words[p + P.RunNext] === 0 && pinnedNext.isEmpty;
}

/** Lets other Ms see the goroutine that would run next. For an M that has answered its flag, or has lost its P. */
export function publishHeir(): void {
  if (queueHeir()) wakeIdleProcessor();
}

/** The same, but wakes nobody. @returns Whether there was an heir. */
export function queueHeir(): boolean {
  const g = reclaimHeir();
  if (g === 0) return false;
  if (processor === 0) readyGlobally(g);
  else if (!compareAndSet(processor + P.RunNext, 0, g)) pushRing(processor, g);
  return true;
}

export function readyPinned(g: number, next: boolean): void {
  noteReady(g);
  if (next && processor !== 0) {
    demoteNext();
    pinnedNext.push(g);
    return;
  }
  pinnedFresh.push(g);
  if (processor === 0) wakeThread(thisThread);
}

function demoteOwnNext(): void {
  if (!pinnedNext.isEmpty) pinnedFresh.push(pinnedNext.pop());
  const heir = dismissHeir();
  if (heir !== 0) readyMobile(heir, false);
}

/** Sends whoever would run next to the tail of its queue. */
export function demoteNext(): void {
  demoteOwnNext();
  if (words[processor + P.RunNext] === 0) return;
  const displaced = exchange(processor + P.RunNext, 0);
  if (displaced !== 0) readyMobile(displaced, false);
}

/** For a goroutine that steps aside, by choice or because it has used up a slice. */
export function requeue(g: number, expired: boolean): void {
  noteReady(g);
  if (words[g + G.Home] !== NO_THREAD) {
    (expired ? pinnedExpired : pinnedFresh).push(g);
    return;
  }
  append(expired ? Root.ExpiredQueue : Root.GlobalQueue, g);
  wakeIdleProcessor();
}

export function deliverMail(): void {
  for (let g = takeAll(self + Thread.Inbox); g !== 0; ) {
    const following = words[g + G.Link];
    listenerAt(words[g + G.Listener]).wake(g, false);
    g = following;
  }
}
