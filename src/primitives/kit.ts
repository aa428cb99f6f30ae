/** Groups, `parallel`, tickers and locks, under their public types. */
import type * as Public from "../types.ts";
import { group as runGroup } from "./group.ts";
import { parallel as mapInParallel } from "./parallel/parallel.ts";
import { Cond } from "./sync/cond.ts";
import { lockThread as runOnLockedThread } from "./sync/lock-thread.ts";
import { Mutex } from "./sync/mutex.ts";
import { Once } from "./sync/once.ts";
import { RWMutex } from "./sync/rw-mutex.ts";
import { Semaphore } from "./sync/semaphore.ts";
import { WaitGroup } from "./sync/wait-group.ts";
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

type GoMutex = Public.Mutex;
/** A lock for shared memory or an outside resource. */
const GoMutex = Mutex as unknown as new () => GoMutex;
type GoRWMutex = Public.RWMutex;
/** A lock that readers can share. A waiting writer goes before new readers. */
const GoRWMutex = RWMutex as unknown as new () => GoRWMutex;
type GoWaitGroup = Public.WaitGroup;
/** Waits for a number of goroutines to be done. */
const GoWaitGroup: new () => GoWaitGroup = WaitGroup;
type GoSemaphore = Public.Semaphore;
/** A fixed number of permits. */
const GoSemaphore: new (permits: number) => GoSemaphore = Semaphore;
type GoOnce = Public.Once;
/** Runs one function once, for all threads. */
const GoOnce: new () => GoOnce = Once;
type GoCond = Public.Cond;
/** Waits for a change to what `mutex` guards. */
const GoCond = Cond as unknown as new (mutex: GoMutex) => GoCond;
/** Runs `fn` in place, on one thread, which takes no other goroutines meanwhile. */
export const lockThread = runOnLockedThread as <R>(fn: () => R) => Promise<Awaited<R>>;

// Declared under other names, or the bundler would rename the classes themselves.
export {
  GoCond as Cond,
  GoMutex as Mutex,
  GoOnce as Once,
  GoRWMutex as RWMutex,
  GoSemaphore as Semaphore,
  GoWaitGroup as WaitGroup,
};
