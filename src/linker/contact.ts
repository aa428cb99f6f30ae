/** How far the running goroutine has reached into state that belongs to this thread. */
import { words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { Thread } from "../memory/layout.ts";

export const enum Contact {
  None = 0,
  /** It has used a package or Node since its last `await`, so preemption must not let anything else run here. */
  Touched = 1,
  /** Callbacks may be outstanding, or it holds a live object. The same, for the rest of its life. */
  Entangled = 3,
}

/** Shared, because it tells the monitor whether a stall can be a call into a package. */
class SharedContact {
  get level(): Contact {
    return words[self + Thread.Contact];
  }

  set level(level: Contact) {
    words[self + Thread.Contact] = level;
  }
}

export const contact: SharedContact = new SharedContact();

export function touch(): void {
  contact.level |= Contact.Touched;
}

export function entangle(): void {
  contact.level = Contact.Entangled;
}
