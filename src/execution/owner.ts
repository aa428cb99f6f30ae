/** Which goroutine a native continuation works for. Tracking slows promises, so it starts only when one needs it. */
import { AsyncLocalStorage } from "node:async_hooks";
import { entangle } from "../linker/contact.ts";
import { type Pinned, runningPinned } from "./pinned.ts";
import { running } from "./running.ts";

const owners = new AsyncLocalStorage<Pinned | undefined>();
let isTracking = false;

/** Undefined on main, and in a callback that belongs to no goroutine. */
export function currentOwner(): Pinned | undefined {
  return running.g === 0 ? owners.getStore() : runningPinned();
}

/** From now until the goroutine next suspends, what it starts is its own. */
export function ownContinuations(): void {
  entangle();
  if (running.g === 0 || isTracking) return;
  isTracking = true;
  owners.enterWith(runningPinned());
}

export function disownContinuations(): void {
  if (!isTracking) return;
  isTracking = false;
  owners.enterWith(undefined);
}
