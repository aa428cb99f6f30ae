import type { AsyncResource } from "node:async_hooks";
import { Contact, contact } from "../linker/contact.ts";
import type { Frame } from "../linker/unit.ts";
import { NO_THREAD, thisThread, words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { G, Thread } from "../memory/layout.ts";
import { addListener, type Listener, removeListener } from "../scheduler/listeners.ts";
import { readyPinned } from "../scheduler/ready.ts";
import { currentContext } from "./context.ts";
import { askForLoopTurn, running } from "./running.ts";

/** The part of a goroutine that lives in this thread's heap. */
export class Pinned implements Listener {
  readonly g: number;
  frames: Frame | undefined = undefined;
  subject: unknown = undefined;
  /** What it sees of each AsyncLocalStorage. */
  context: AsyncResource | undefined = undefined;
  /** It has used a package or Node, so it never moves again. */
  isBound = false;
  isEntangled = false;
  /** It has ended, or become mobile. */
  hasLeft = false;
  /** The task that it is parked on. */
  joining: unknown = undefined;
  /** Set once it has learnt that it is cancelled. */
  cancellation: { reason: unknown; wasThrown: boolean } | undefined = undefined;
  /** How many safepoints have let it pass since then. */
  sparedEntries = 0;
  /** Behind `currentSignal`. */
  controller: AbortController | undefined = undefined;
  /** Its native async functions: how many `try` statements with a `finally` they are in, and how many of those blocks. */
  nativeTries = 0;
  nativeMasks = 0;
  /** One of those tries is left at the next immediate. */
  isLeavingTry = false;
  /** Checks to make when it next parks or leaves. */
  whenParked: (() => void)[] | undefined = undefined;

  constructor(g: number) {
    this.g = g;
  }

  wake(g: number, next: boolean): void {
    readyPinned(g, next);
  }

  /** From now on, wakers send it here. */
  settleIn(): void {
    if (words[this.g + G.Home] !== NO_THREAD) return;
    words[this.g + G.Home] = thisThread;
    words[this.g + G.Listener] = addListener(this);
    words[self + Thread.Pinned]++;
  }

  noteParked(): void {
    if (this.whenParked === undefined) return;
    for (const check of this.whenParked) setImmediate(check);
    this.whenParked = undefined;
    askForLoopTurn();
  }

  leave(): void {
    this.hasLeft = true;
    this.frames = undefined;
    this.noteParked();
    if (words[this.g + G.Home] === NO_THREAD) return;
    removeListener(words[this.g + G.Listener]);
    words[this.g + G.Home] = NO_THREAD;
    words[self + Thread.Pinned]--;
  }
}

/** The running goroutine's state, made on first need. */
export function runningPinned(): Pinned {
  running.pinned ??= new Pinned(running.g);
  return running.pinned;
}

/** For a goroutine that has reached into this thread, as it suspends or ends. */
export function noteContact(): void {
  const pinned = runningPinned();
  pinned.isBound = true;
  pinned.context = currentContext();
  pinned.isEntangled = contact.level === Contact.Entangled;
  askForLoopTurn();
}
