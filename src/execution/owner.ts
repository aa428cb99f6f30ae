/** Which goroutine a native continuation works for. Tracking slows promises, so it starts only when one needs it. */
import { AsyncLocalStorage } from "node:async_hooks";
import { entangle } from "../linker/contact.ts";
import { type Pinned, runningPinned } from "./pinned.ts";
import { running } from "./running.ts";

const owners = new AsyncLocalStorage<Pinned | undefined>();

/** Undefined on main, and in a callback that belongs to no goroutine. */
export function currentOwner(): Pinned | undefined {
  return running.g === 0 ? owners.getStore() : runningPinned();
}

/** From now on, what the goroutine starts is its own. */
export function ownContinuations(): void {
  entangle();
  if (running.g !== 0 && owners.getStore() !== runningPinned()) owners.enterWith(runningPinned());
}
