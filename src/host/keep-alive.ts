import { setInterval } from "../timers.ts";

let handle: NodeJS.Timeout | undefined;
let isHeld = false;

/** `Atomics.waitAsync` does not keep an event loop alive, so this does. */
export function keepAlive(hold: boolean): void {
  if (hold === isHeld) return;
  isHeld = hold;
  handle ??= setInterval(() => {}, 2 ** 31 - 1);
  if (hold) handle.ref();
  else handle.unref();
}
