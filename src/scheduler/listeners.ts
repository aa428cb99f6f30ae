/** Whatever on this thread waits for a G record: a pinned goroutine, a Task, or a promise for an operation. */
export interface Listener {
  /** `next`: the waker is a goroutine on this thread, which passes on its slice. */
  wake(g: number, next: boolean): void;
}

/** Reserved for main's listener to events that concern the whole process. */
export const NOTICE_LISTENER = 0;
/** Reserved on every thread, for the questions of a dump. */
export const DUMP_LISTENER = 1;
const RESERVED = 2;

const listeners: (Listener | undefined)[] = [undefined, undefined];
const vacant: number[] = [];

export function addListener(listener: Listener): number {
  const index = vacant.length > 0 ? (vacant.pop() as number) : listeners.length;
  listeners[index] = listener;
  return index;
}

export function setListener(index: number, listener: Listener): void {
  listeners[index] = listener;
}

export function removeListener(index: number): void {
  listeners[index] = undefined;
  vacant.push(index);
}

export function hasListeners(): boolean {
  return listeners.length - RESERVED > vacant.length;
}

export function allListeners(): readonly (Listener | undefined)[] {
  return listeners;
}

export function listenerAt(index: number): Listener {
  return listeners[index] as Listener;
}
