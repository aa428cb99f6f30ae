/** A one-word mutex for short critical sections that run no user code. */
import { words } from "./arena.ts";
import { compareAndSet, exchange, notify, wait } from "./atomics.ts";

const FREE = 0;
const HELD = 1;
const CONTENDED = 2;
const SPINS = 2000;

export function lock(address: number): void {
  if (!compareAndSet(address, FREE, HELD)) lockSlowly(address);
}

/** Spins first, then sleeps: the holder may have lost its core to us. */
function lockSlowly(address: number): void {
  for (let spin = 0; spin < SPINS; spin++) {
    if (words[address] === FREE && compareAndSet(address, FREE, HELD)) return;
  }
  while (exchange(address, CONTENDED) !== FREE) wait(address, CONTENDED);
}

export function unlock(address: number): void {
  if (exchange(address, FREE) === CONTENDED) notify(address, 1);
}
