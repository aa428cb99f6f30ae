/** A one-word mutex for short critical sections that run no user code. */
import { words } from "./arena.ts";
import { compareAndSet, store, wait } from "./atomics.ts";

const FREE = 0;
const HELD = 1;
const SPINS = 4000;
const NAP_MS = 0.02;

export function lock(address: number): void {
  if (!compareAndSet(address, FREE, HELD)) lockSlowly(address);
}

/** Spins, and then naps, since the holder may have lost its core to us. Naps end by themselves, so unlocking is a store. */
function lockSlowly(address: number): void {
  for (;;) {
    for (let spin = 0; spin < SPINS; spin++) {
      if (words[address] === FREE && compareAndSet(address, FREE, HELD)) return;
    }
    wait(address, HELD, NAP_MS);
  }
}

export function unlock(address: number): void {
  store(address, FREE);
}
