/** Whatever on this thread waits for a G record: a pinned goroutine, a Task, or a promise for an operation. */
export interface Listener {
  /** `next`: the waker is a goroutine on this thread, which passes on its slice. */
  wake(g: number, next: boolean): void;
}

/** Reserved for main's listener to events that concern the whole process. */
export const NOTICE_LISTENER = 0;
/** Reserved on every thread, for the questions of a dump. */
export const DUMP_LISTENER = 1;

/** A vacant place holds the index of the next vacant one, or 0. A list of those would bring on more collections. */
const listeners: (Listener | number)[] = [0, 0];
let firstVacant = 0;
let inUse = 0;

export function addListener(listener: Listener): number {
  const index = firstVacant === 0 ? listeners.length : firstVacant;
  if (firstVacant !== 0) firstVacant = listeners[index] as number;
  listeners[index] = listener;
  inUse++;
  return index;
}

export function setListener(index: number, listener: Listener): void {
  listeners[index] = listener;
}

export function removeListener(index: number): void {
  listeners[index] = firstVacant;
  firstVacant = index;
  inUse--;
}

export function hasListeners(): boolean {
  return inUse > 0;
}

export function allListeners(): readonly (Listener | number)[] {
  return listeners;
}

export function listenerAt(index: number): Listener {
  return listeners[index] as Listener;
}
