/** Keeps the longest waits. A function gets only a few places in each state, so that a crowd hides nothing else. */
import type { Actor } from "../trace/format.ts";

export interface Wait {
  goroutine: number;
  state: number;
  start: number;
  end: number;
  isOpen?: boolean;
  /** For a blocked goroutine: who woke it, or who still holds its lock. */
  other?: Actor;
  wasCancelled?: boolean;
  /** For a runnable one: the only thread that could run it, and the thread that did. */
  home?: number;
  thread?: number;
  isForSpare?: boolean;
  /** For one in a blocking call. */
  callee?: string;
}

const PLACES_PER_KIND = 4;
const MOST_STATES = 256;

const longerFirst = (a: Wait, b: Wait): number => b.end - b.start - (a.end - a.start);

export class LongestWaits {
  private readonly byKind = new Map<number, Wait[]>();

  offer(group: number, wait: Wait): void {
    const kind = group * MOST_STATES + wait.state;
    const waits = this.byKind.get(kind) ?? [];
    if (waits.length === PLACES_PER_KIND && longerFirst(wait, waits[PLACES_PER_KIND - 1]) >= 0) return;
    this.byKind.set(kind, [...waits, wait].sort(longerFirst).slice(0, PLACES_PER_KIND));
  }

  all(): Wait[] {
    return [...this.byKind.values()].flat().sort(longerFirst);
  }
}
