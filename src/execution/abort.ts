/** Listening to AbortSignals, with one listener per signal however many waits share it. */
import { addAbortListener } from "node:events";
import { badArgument } from "../arguments.ts";

type Callback = (reason: unknown) => void;

const watchers = new WeakMap<AbortSignal, { callbacks: Set<Callback>; listener: Disposable }>();

export function checkSignal(signal: unknown): void {
  if (signal !== undefined && !(signal instanceof AbortSignal))
    throw badArgument("`signal` must be an AbortSignal", signal);
}

/** `signal` must not have aborted yet. @returns A function that stops listening. */
export function onAbort(signal: AbortSignal, callback: Callback): () => void {
  let watcher = watchers.get(signal);
  if (watcher === undefined) {
    const all = new Set<Callback>();
    const listener = addAbortListener(signal, () => {
      for (const each of all) each(signal.reason);
    });
    watcher = { callbacks: all, listener };
    watchers.set(signal, watcher);
  }
  const { callbacks, listener } = watcher;
  callbacks.add(callback);
  return () => {
    if (!callbacks.delete(callback) || callbacks.size > 0) return;
    listener[Symbol.dispose]();
    watchers.delete(signal);
  };
}
