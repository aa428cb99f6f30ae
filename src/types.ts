/** The public types. */

/** The result of a goroutine. Use it like a promise. */
export interface Task<T> extends Promise<T> {}

export type Go = <A extends unknown[], R>(fn: (...args: A) => R, ...args: A) => Task<Awaited<R>>;

declare const outcome: unique symbol;

/** Describes an operation for `select` without starting it: a case that loses does nothing. */
export interface Case<T> {
  readonly [outcome]: T;
}

export interface Sender<T> {
  /** Sends a copy. Rejects with ERR_GO_CLOSED if the channel is, or becomes, closed. */
  send(value: T): Promise<void>;
  /** Sends only if that needs no wait. Throws ERR_GO_CLOSED if the channel is closed. */
  trySend(value: T): boolean;
  sending(value: T): Case<void>;
  /** Receivers still get what is buffered. Closing again does nothing. */
  close(): void;
}

/** Leaving a `for await` loop leaves the channel open. */
export interface Receiver<T> extends AsyncIterable<T> {
  /** Gives `undefined` once the channel is closed and drained. */
  recv(): Promise<T | undefined>;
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
  /** Times a P passed from a thread that had to wait, or to one. */
  handoffs: number;
  bytesCopied: number;
}
