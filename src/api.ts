/** The public functions, under their public types. */
import { currentSignal as signalOfCaller } from "./execution/cancellation.ts";
import { configure as applySettings, maxProcs as maxProcsOf, type Settings } from "./host/procs.ts";
import { chan as newChan } from "./primitives/channel.ts";
import { go as spawn } from "./primitives/go.ts";
import { select as selectAny, trySelect as trySelectAny } from "./primitives/select.ts";
import { shared as newShared } from "./primitives/shared.ts";
import { shutdown as shutDown } from "./primitives/shutdown.ts";
import { stats as readStats } from "./primitives/stats.ts";
import { after as afterMs, sleep as sleepMs, gosched as yieldNow } from "./primitives/time.ts";
import type { Case, Cases, Chan, Go, Selected, Stats } from "./types.ts";
import { sendable as addSendable } from "./values/sendable.ts";
import { transfer as markForTransfer } from "./values/transfer.ts";

export { dump } from "./diagnostics/dump/dump.ts";
export { GoError } from "./errors.ts";
export { perThread } from "./execution/per-thread.ts";
export * from "./primitives/kit.ts";

/** Starts `fn(...args)` as a goroutine, on copies of the arguments and of what `fn` captures. */
export const go = spawn as unknown as Go;
/** Makes a channel. With no capacity, each send waits for its receiver. */
export const chan = newChan as unknown as <T>(capacity?: number) => Chan<T>;
/** Waits until one case is ready, and performs only that one. Among several, the choice is random. */
export const select = selectAny as <C extends Cases>(cases: C) => Promise<Selected<C>>;
/** Go's `select` with a `default`: gives `undefined` if no case is ready. */
export const trySelect = trySelectAny as <C extends Cases>(cases: C) => Selected<C> | undefined;
/** A select case that is ready `ms` after this call. */
export const after = afterMs as unknown as (ms: number) => Case<void>;
/** Waits for at least `ms`. */
export const sleep: (ms: number, options?: { signal?: AbortSignal }) => Promise<void> = sleepMs;
/** Lets other goroutines run first. */
export const gosched: () => Promise<void> = yieldNow;
/** A zero-filled typed array over shared memory. It and its subarrays are never copied. */
export const shared: <T>(Type: { new (buffer: SharedArrayBuffer): T; BYTES_PER_ELEMENT: number }, length: number) => T =
  newShared;
/** Moves the bytes at the next crossing, which detaches the buffer. A view of part of a buffer is copied instead. */
export const transfer: <T extends ArrayBuffer | ArrayBufferView>(value: T) => T = markForTransfer;
/** Teaches every thread to copy a class that gosched cannot see into, such as one from a package. */
export const sendable: <T, Wire>(
  type: abstract new (...args: never[]) => T,
  codec: { encode(value: T): Wire; decode(wire: Wire): T },
) => void = addSendable;
/** Returns the number of Ps. With `n`, changes it and returns the previous number. */
export const maxProcs: (n?: number) => number = maxProcsOf;
/** The scheduler's counters. Other threads keep running while they are read. */
export const stats: () => Stats = readStats;
/** Aborts when the calling goroutine is cancelled. For `fetch`, `fs` and the like. */
export const currentSignal: () => AbortSignal = signalOfCaller;
/** Call it before the first goroutine starts. */
export const configure: (settings: Settings) => void = applySettings;
/** Optional. Cancels every goroutine, waits for them, and ends their threads. */
export const shutdown: (options?: { timeout?: number }) => Promise<void> = shutDown;
