/** How far the running goroutine has reached into state that belongs to this thread. */

export const enum Contact {
  None = 0,
  /** It has used a package or Node since its last `await`, so preemption must not let anything else run here. */
  Touched = 1,
  /** Callbacks may be outstanding, or it holds a live object. The same, for the rest of its life. */
  Entangled = 3,
}

export const contact: { level: Contact } = { level: Contact.None };

export function touch(): void {
  contact.level |= Contact.Touched;
}

export function entangle(): void {
  contact.level = Contact.Entangled;
}
