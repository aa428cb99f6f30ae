/** Groups, `parallel`, tickers and locks, under their public types. */
import type * as Public from "../types.ts";
import { group as runGroup } from "./group.ts";
import { parallel as mapInParallel } from "./parallel/parallel.ts";
import { Cond as CondHandle } from "./sync/cond.ts";
import { lockThread as runOnLockedThread } from "./sync/lock-thread.ts";
import { Mutex as MutexHandle } from "./sync/mutex.ts";
import { Once as OnceHandle } from "./sync/once.ts";
import { RWMutex as RWMutexHandle } from "./sync/rw-mutex.ts";
import { Semaphore as SemaphoreHandle } from "./sync/semaphore.ts";
import { WaitGroup as WaitGroupHandle } from "./sync/wait-group.ts";
import { ticker as newTicker } from "./ticker.ts";

/** Runs `body` in place, and then waits for its children. The first error cancels the rest, and is thrown. */
export const group = runGroup as <R>(
  body: (g: Public.Group) => R,
  options?: Public.GroupOptions,
) => Promise<Awaited<R>>;
/** Maps on every core, pulling `input` lazily and batching small items. Results keep their order by default. */
export const parallel = mapInParallel as <T, R>(
  input: Iterable<T> | AsyncIterable<T>,
  fn: (item: T, index: number) => R,
  options?: Public.ParallelOptions,
) => Public.Parallel<Awaited<R>>;
/** Ticks every `ms`. It keeps the process alive only while somebody waits for it. */
export const ticker = newTicker as unknown as (ms: number) => Public.Ticker;

export type Mutex = Public.Mutex;
/** A lock for shared memory or an outside resource. */
export const Mutex = MutexHandle as unknown as new () => Mutex;
export type RWMutex = Public.RWMutex;
/** A lock that readers can share. A waiting writer goes before new readers. */
export const RWMutex = RWMutexHandle as unknown as new () => RWMutex;
export type WaitGroup = Public.WaitGroup;
/** Waits for a number of goroutines to be done. */
export const WaitGroup: new () => WaitGroup = WaitGroupHandle;
export type Semaphore = Public.Semaphore;
/** A fixed number of permits. */
export const Semaphore: new (permits: number) => Semaphore = SemaphoreHandle;
export type Once = Public.Once;
/** Runs one function once, for all threads. */
export const Once: new () => Once = OnceHandle;
export type Cond = Public.Cond;
/** Waits for a change to what `mutex` guards. */
export const Cond = CondHandle as unknown as new (mutex: Mutex) => Cond;
/** Runs `fn` in place, on one thread, which takes no other goroutines meanwhile. */
export const lockThread = runOnLockedThread as <R>(fn: () => R) => Promise<Awaited<R>>;
