/** The public types. */

/** The result of a goroutine. Use it like a promise. It can be sent to other goroutines, and any of them can await it. */
export interface Task<T> extends Promise<T> {
  /** Throws `reason`, by default an AbortError, inside the goroutine. The task settles once its `finally` blocks ran. */
  cancel(reason?: unknown): void;
}

export interface Options {
  /** Cancels the goroutine with the signal's reason. */
  signal?: AbortSignal;
  /** Cancels it with a TimeoutError, this many milliseconds after the call. */
  timeout?: number;
  /** Names it in diagnostics. */
  name?: string;
}

export interface WaitOptions {
  /** Rejects the wait with the signal's reason. The operation has then had no effect. */
  signal?: AbortSignal;
}

export interface GroupOptions extends Options {
  /** How many children may run at once. The others wait their turn, in order. */
  limit?: number;
}

/** What the body of a `group` gets. It can be sent to the children, so that they can start siblings. */
export interface Group {
  /** Starts a child. Throws ERR_GO_CLOSED once the group has ended. */
  readonly go: Go;
  /** Aborts with the first error, or else when the group ends. */
  readonly signal: AbortSignal;
}

export interface ParallelOptions extends Options {
  /** How many items may be pulled and not yet consumed, and so how many can run at once. */
  limit?: number;
  /** With `false`, results come as they are ready. */
  ordered?: boolean;
}

/** The results of `parallel`. Leaving a `for await` loop cancels the rest, and closes the input. */
export interface Parallel<T> extends AsyncIterable<T> {
  toArray(): Promise<T[]>;
}

export type Spawn = <A extends unknown[], R>(fn: (...args: A) => R, ...args: A) => Task<Awaited<R>>;

export interface Go extends Spawn {
  with(options: Options): Go;
  /** For a call that waits in the kernel. It starts on a thread of its own, and holds no P until its first `await`. */
  blocking: Spawn;
  /** Runs on the main thread, against the real module-level variables. Arguments and captured locals are copied. */
  main: Spawn;
}

declare const outcome: unique symbol;

/** Describes an operation for `select` without starting it: a case that loses does nothing. */
export interface Case<T> {
  readonly [outcome]: T;
}

export interface Sender<T> {
  /** Sends a copy. Rejects with ERR_GO_CLOSED if the channel is, or becomes, closed. */
  send(value: T, options?: WaitOptions): Promise<void>;
  /** Sends only if that needs no wait. Throws ERR_GO_CLOSED if the channel is closed. */
  trySend(value: T): boolean;
  /** A send, as a case for `select`. */
  sending(value: T): Case<void>;
  /** Receivers still get what is buffered, and then throw `error`, if there is one. Closing again does nothing. */
  close(error?: unknown): void;
}

/** Leaving a `for await` loop leaves the channel open. */
export interface Receiver<T> extends AsyncIterable<T> {
  /** Gives `undefined` once the channel is closed and drained. An aborted receive consumes nothing. */
  recv(options?: WaitOptions): Promise<T | undefined>;
  /** For channels that may carry `undefined`. */
  next(options?: WaitOptions): Promise<IteratorResult<T, undefined>>;
  /** How many values are buffered. */
  readonly length: number;
  readonly capacity: number;
}

export interface Chan<T> extends Sender<T>, Receiver<T> {}

/** Gives the time of each tick, as `Date.now()` would. It holds at most one, and drops those that are missed. */
export interface Ticker extends Receiver<number> {
  /** No tick follows. As in Go, it does not close, so a receiver that has no other case waits for ever. */
  stop(): void;
}

/** `undefined` or `null` disables a case. A plain Promise is refused, since its operation has already begun. */
export type Cases = Record<string, Receiver<unknown> | Case<unknown> | Task<unknown> | AbortSignal | undefined | null>;

type Outcome<K, C> =
  C extends Receiver<infer T>
    ? { key: K; ok: true; value: T } | { key: K; ok: false; value: undefined }
    : C extends Case<infer T> | Task<infer T>
      ? { key: K; ok: true; value: T }
      : C extends AbortSignal
        ? { key: K; ok: true; value: unknown }
        : never;

/** The case that won. `ok` is false for a closed, drained channel. The value of a signal is its reason. */
export type Selected<C extends Cases> = { [K in keyof C]-?: Outcome<K, C[K]> }[keyof C];

/** It has no owner, so any goroutine may unlock it, and it is not reentrant. */
export interface Mutex {
  /** A waiter that has waited for 1 ms gets the lock ahead of newcomers. */
  lock(options?: WaitOptions): Promise<void>;
  /** Locks only if that needs no wait. */
  tryLock(): boolean;
  /** Throws ERR_GO_SYNC if it is not locked. */
  unlock(): void;
  /** Runs `fn` in place, holding the lock. */
  run<R>(fn: () => R): Promise<Awaited<R>>;
}

/** Held by one writer, through `lock`, or by any number of readers. */
export interface RWMutex extends Mutex {
  /** Waits behind any waiting writer, so a reader must not take it twice. */
  readLock(options?: WaitOptions): Promise<void>;
  /** Throws ERR_GO_SYNC if it has no reader. */
  readUnlock(): void;
}

/** A counter of work in progress. */
export interface WaitGroup {
  /** Adds `n`, by default 1. Throws ERR_GO_SYNC if the counter would go below zero. */
  add(n?: number): void;
  done(): void;
  /** Waits until the counter is zero. */
  wait(options?: WaitOptions): Promise<void>;
}

export interface Semaphore {
  /** Waits for `n` permits, by default 1. Requests are served strictly in order. */
  acquire(n?: number, options?: WaitOptions): Promise<void>;
  /** Throws ERR_GO_SYNC if that many are not held. */
  release(n?: number): void;
}

export interface Once {
  /** The first call runs `fn` in place, and alone gets its error. Other calls wait for it to end. */
  do(fn: () => unknown): Promise<void>;
}

export interface Cond {
  /** Unlocks the mutex, waits for a signal, and locks it again, also when it is cancelled. */
  wait(): Promise<void>;
  /** Wakes the oldest waiter, if there is one. */
  signal(): void;
  broadcast(): void;
}

export interface Histogram {
  /** As in Prometheus: how many took at most `le` milliseconds. The last `le` is Infinity. */
  buckets: { le: number; count: number }[];
  count: number;
  sumMs: number;
}

export interface ProcessorLoad {
  /** Time spent running goroutines. */
  busyMs: number;
  /** That, as a share of the time since the first goroutine started. */
  utilisation: number;
}

export interface Stats {
  /** Started and not yet ended. */
  goroutines: number;
  /** Waiting in a run queue. */
  runnable: number;
  /** Tied to one thread. */
  pinned: number;
  /** Ms, booting ones included. */
  threads: number;
  globalQueue: number;
  /** The length of each P's ring, without its `runnext`. */
  localQueues: number[];
  /** From here on, totals since the start. Goroutines taken from another P. */
  steals: number;
  /** Times a goroutine resumed on another thread. */
  migrations: number;
  preemptions: number;
  /** Times a P was taken from a stuck thread, or passed to or from one that had to wait. */
  handoffs: number;
  bytesCopied: number;
  /** For each time a goroutine ran: how long it had been runnable, and how long it then ran. Measured to a millisecond. */
  runnableTime: Histogram;
  runningTime: Histogram;
  processors: ProcessorLoad[];
}
