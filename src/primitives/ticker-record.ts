/** A ticker in shared memory: only the time of its next tick. Whoever waits for that sets a timer of its own. */
import { newWaitable, takeAllWaiters, wakeAll } from "../execution/waitable.ts";
import { floats } from "../memory/arena.ts";
import { Channel, HandleKind } from "../memory/layout.ts";
import { lock, unlock } from "../memory/lock.ts";
import { now } from "../scheduler/clock.ts";

/** Both f64. NEXT is guarded by the record's lock, and is infinite once it has stopped. */
const NEXT = Channel.Own;
const PERIOD = Channel.Own + 2;

export function newTicker(period: number): number {
  const ticker = newWaitable(HandleKind.Ticker);
  floats[(ticker + NEXT) >> 1] = now() + period;
  floats[(ticker + PERIOD) >> 1] = period;
  return ticker;
}

export function nextTick(ticker: number): number {
  return floats[(ticker + NEXT) >> 1];
}

/** Needs the lock. Keeps the phase, and drops missed ticks. @returns When the tick was due, in `Date.now()` terms. */
export function takeTick(ticker: number): number | undefined {
  const time = now();
  const late = time - nextTick(ticker);
  if (late < 0) return undefined;
  const period = floats[(ticker + PERIOD) >> 1];
  floats[(ticker + NEXT) >> 1] = time + period - (late % period);
  return Math.round(Date.now() - late);
}

/** The waiters wake to drop their timers, which would keep the process alive, and then wait on. */
export function stopTicker(ticker: number): void {
  lock(ticker + Channel.Lock);
  floats[(ticker + NEXT) >> 1] = Number.POSITIVE_INFINITY;
  const waiters = takeAllWaiters(ticker + Channel.Receivers);
  unlock(ticker + Channel.Lock);
  wakeAll(waiters);
}
