/** An M with nothing to run: it spins for a moment, then gives up its P and sleeps. */
import { thisThread, words } from "../memory/arena.ts";
import { add, compareAndSet, exchange, load, store, wait } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { P, Root, Thread } from "../memory/layout.ts";
import { isCollectionDue } from "../memory/pressure.ts";
import { now } from "./clock.ts";
import { mayTakeDetour, needsEmptyMachine, takeDetour } from "./detours.ts";
import { hasOwnWork, pinnedExpired, pinnedFresh, pinnedNext } from "./own-queue.ts";
import { evictArrivals } from "./placement.ts";
import { acquireProcessor, answerFlag, processor, queueForProcessor, releaseProcessor, WANTED } from "./processor.ts";
import { deliverMail, publishHeir } from "./ready.ts";
import { endSlice, nextRunnable } from "./search.ts";
import { lengthOf } from "./shared-queues.ts";
import { sawRunNext, steal } from "./steal.ts";
import { endActivity, hasArrivals, hasMail, nudgeMain, ThreadState, wakeThread } from "./threads.ts";
import { hasSharedWork, recheck, SPINNER } from "./wakeup.ts";

/** Waking a thread costs about 10 µs, so it pays to wait a few times that. */
const SPIN_MS = 0.06;
/** Each look at another P costs its owner a cache miss. */
const STEAL_INTERVAL_MS = 0.005;
const NAP_MS = 0.05;
const NAPS = 16;
/** About a microsecond of watching for a reply before announcing a spin, which is a contended write. */
const QUICK_LOOKS = 1000;

/** From `findWork`: turn the event loop and call again. */
export const TRY_AGAIN = -1;

let spinning = false;
/** How many more naps to take before giving up, unless goroutines are seen waking each other again. */
let napsLeft = 0;

function startSpinning(): boolean {
  const idleness = load(Root.Idleness);
  const busy = words[Root.Procs] - (idleness & (SPINNER - 1));
  if (2 * (idleness >> 16) >= busy) return false;
  add(Root.Idleness, SPINNER);
  spinning = true;
  return true;
}

export function stopSpinning(): void {
  if (!spinning) return;
  spinning = false;
  napsLeft = 0;
  add(Root.Idleness, -SPINNER);
  recheck();
}

function hasDirectWork(): boolean {
  return hasMail() || hasArrivals() || lengthOf(Root.GlobalQueue) !== 0;
}

/** A locked thread runs only what is pinned to it, and gives up its P when it waits or its slice is over. */
function findOwnWork(): number {
  stopSpinning();
  evictArrivals(thisThread);
  publishHeir();
  if (hasMail()) deliverMail();
  if (words[self + Thread.Flag] !== 0 && answerFlag()) endSlice();
  if (processor === 0 && !((hasOwnWork() || load(self + Thread.Want) !== 0) && acquireProcessor())) return 0;
  const wasCut = words[processor + P.WasCut] !== 0;
  words[processor + P.WasCut] = 0;
  if (wasCut && hasSharedWork()) return 0;
  return pinnedFresh.pop() || pinnedNext.pop() || pinnedExpired.pop();
}

/** Ordinary work might pin this M, and then yet another would have to start for the call that waits. */
function isNeededAsSpare(): boolean {
  return needsEmptyMachine() && words[self + Thread.Pinned] === 0 && mayTakeDetour();
}

/** @returns A goroutine or a ticket, TRY_AGAIN, or 0 if this M should sleep. */
export function findWork(): number {
  if (words[self + Thread.Locks] !== 0) return findOwnWork();
  if (processor === 0) {
    if (hasMail()) deliverMail();
    if (spinning && isNeededAsSpare()) stopSpinning();
    const needsOne = spinning || hasOwnWork() || load(self + Thread.Want) !== 0;
    if (!needsOne || !acquireProcessor()) return spinning || hasOwnWork() ? 0 : takeDetour();
  }
  const g = nextRunnable() || spin();
  if (spinning && g > 0) stopSpinning();
  return g;
}

function spin(): number {
  // I/O completes only in the event loop, so an M that may have some goes there at once.
  const patient = words[self + Thread.LoopBusy] === 0 && napsLeft === 0;
  if (!spinning) {
    nudgeMain();
    for (let look = 0; look < QUICK_LOOKS && !hasDirectWork(); look++);
    const g = nextRunnable();
    if (g !== 0 || processor === 0 || !startSpinning()) return g;
  }
  let time = now();
  const end = patient ? time + SPIN_MS : time;
  do {
    const g = nextRunnable() || (processor && steal(time));
    if (g !== 0 || processor === 0) return g;
    if (sawRunNext) napsLeft = NAPS;
    const nextSteal = Math.min(time + STEAL_INTERVAL_MS, end);
    while (time < nextSteal && !hasDirectWork()) time = now();
  } while (time < end);
  napsLeft = Math.max(napsLeft - 1, 0);
  // A callback could keep us from coming back to the spin.
  if (napsLeft === 0 || words[self + Thread.LoopBusy] !== 0) return nextRunnable();
  // Goroutines that wake each other would summon us again at once. Stay counted as spinning, but off the core.
  wait(Root.Still, 0, NAP_MS);
  return TRY_AGAIN;
}

/** Asleep comes first: an M that is neither asleep nor holding a P makes producers ask for a new thread. */
export function goToSleep(): void {
  store(self + Thread.State, ThreadState.Asleep);
  nudgeMain();
  if (processor !== 0) releaseProcessor();
  if (spinning) stopSpinning();
  else recheck();
  if ((load(self + Thread.Arrivals) !== 0 || hasOwnWork()) && load(self + Thread.Want) === 0) {
    const hasFresh = words[self + Thread.OwnFresh] !== 0 || hasArrivals();
    queueForProcessor(hasFresh ? Root.GlobalQueue : Root.ExpiredQueue);
  }
  if (load(self + Thread.Inbox) !== 0 || load(self + Thread.Want) > WANTED || mayTakeDetour() || isCollectionDue())
    wakeThread(thisThread);
}

/** The event loop is empty. */
export function markDrained(): void {
  words[self + Thread.LoopBusy] = 0;
  if (compareAndSet(self + Thread.State, ThreadState.Asleep, ThreadState.Drained)) endActivity();
}

/** Leaves any sleeping state, and takes over the spin that a summoner counted for us. */
export function wakeUp(): void {
  words[self + Thread.Progress]++;
  if (words[self + Thread.State] === ThreadState.Awake) return;
  wakeThread(thisThread);
  if (exchange(self + Thread.State, ThreadState.Awake) === ThreadState.Summoned) spinning = true;
}

/** A new M looks for work like one that was summoned. */
export function finishBooting(): void {
  add(Root.Idleness, SPINNER);
  spinning = true;
  store(self + Thread.State, ThreadState.Awake);
  add(Root.MachinesBooting, -1);
}
