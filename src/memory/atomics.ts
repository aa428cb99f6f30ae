/** The only user of `Atomics`. All of these are sequentially consistent, and each costs about 8 ns. */
import { words } from "./arena.ts";

export function load(address: number): number {
  return Atomics.load(words, address);
}

export function store(address: number, value: number): void {
  Atomics.store(words, address, value);
}

/** @returns The previous value. */
export function add(address: number, amount: number): number {
  return Atomics.add(words, address, amount);
}

export function exchange(address: number, value: number): number {
  return Atomics.exchange(words, address, value);
}

export function compareAndSet(address: number, expected: number, value: number): boolean {
  return Atomics.compareExchange(words, address, expected, value) === expected;
}

/** Blocks while the word holds `value`, for at most `ms`. */
export function wait(address: number, value: number, ms?: number): void {
  Atomics.wait(words, address, value, ms);
}

/** @returns Nothing if the word already differs. The promise does not keep the event loop alive. */
export function waitAsync(address: number, value: number): Promise<unknown> | undefined {
  const result = Atomics.waitAsync(words, address, value);
  return result.async ? result.value : undefined;
}

export function notify(address: number, count?: number): void {
  Atomics.notify(words, address, count);
}
