import { words } from "../memory/arena.ts";
import { self } from "../memory/counters.ts";
import { G, Thread } from "../memory/layout.ts";
import { hasArrivals } from "./threads.ts";

/** A FIFO that only this thread uses. The total length is shared, so the monitor can see that work waits. */
class OwnQueue {
  private head = 0;
  private tail = 0;
  private readonly counter: Thread;

  constructor(counter: Thread.OwnFresh | Thread.OwnExpired) {
    this.counter = counter;
  }

  get isEmpty(): boolean {
    return this.head === 0;
  }

  push(g: number): void {
    words[g + G.Link] = 0;
    if (this.head === 0) this.head = g;
    else words[this.tail + G.Link] = g;
    this.tail = g;
    words[self + this.counter]++;
  }

  pop(): number {
    const g = this.head;
    if (g !== 0) {
      this.head = words[g + G.Link];
      words[self + this.counter]--;
    }
    return g;
  }
}

/** The pinned counterparts of `runnext` (never more than one), the ring and the expired queue. */
export const pinnedNext: OwnQueue = new OwnQueue(Thread.OwnFresh);
export const pinnedFresh: OwnQueue = new OwnQueue(Thread.OwnFresh);
export const pinnedExpired: OwnQueue = new OwnQueue(Thread.OwnExpired);

export function hasOwnWork(): boolean {
  return words[self + Thread.OwnFresh] + words[self + Thread.OwnExpired] !== 0 || hasArrivals();
}
