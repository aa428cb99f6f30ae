/** The public types. */

/** The result of a goroutine. Use it like a promise. */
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

export type Spawn = <A extends unknown[], R>(fn: (...args: A) => R, ...args: A) => Task<Awaited<R>>;

export interface Go extends Spawn {
  with(options: Options): Go;
  /** For a call that waits in the kernel. It starts on a thread of its own, and holds no P until its first `await`. */
  blocking: Spawn;
}

declare const outcome: unique symbol;

/** Describes an operation for `select` without starting it: a case that loses does nothing. */
export interface Case<T> {
  readonly [outcome]: T;
}

export interface Sender<T> {
  /** Sends a copy. Rejects with ERR_GO_CLOSED if the channel is, or becomes, closed. */
  send(value: T, options?: { signal?: AbortSignal }): Promise<void>;
  /** Sends only if that needs no wait. Throws ERR_GO_CLOSED if the channel is closed. */
  trySend(value: T): boolean;
  sending(value: T): Case<void>;
  /** Receivers still get what is buffered. Closing again does nothing. */
  close(): void;
}

/** Leaving a `for await` loop leaves the channel open. */
export interface Receiver<T> extends AsyncIterable<T> {
  /** Gives `undefined` once the channel is closed and drained. An aborted receive consumes nothing. */
  recv(options?: { signal?: AbortSignal }): Promise<T | undefined>;
  /** For channels that may carry `undefined`. */
  next(): Promise<IteratorResult<T, undefined>>;
  /** How many values are buffered. */
  readonly length: number;
  readonly capacity: number;
}

export interface Chan<T> extends Sender<T>, Receiver<T> {}

/** `undefined` or `null` disables a case. */
export type Cases = Record<string, Receiver<unknown> | Case<unknown> | undefined | null>;

type Outcome<K, C> =
  C extends Receiver<infer T>
    ? { key: K; ok: true; value: T } | { key: K; ok: false; value: undefined }
    : C extends Case<infer T>
      ? { key: K; ok: true; value: T }
      : never;

/** The case that won. `ok` is false for a closed, drained channel. */
export type Selected<C extends Cases> = { [K in keyof C]-?: Outcome<K, C[K]> }[keyof C];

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
}
