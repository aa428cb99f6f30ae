/** Reads the events of a recording, and puts those of all threads in one order. */
import { type Event, EventField } from "../../scheduler/event-format.ts";
import type { Recording } from "./recording.ts";

export interface RawEvent {
  kind: Event;
  time: number;
  thread: number;
  operands: [number, number, number, number, number];
}

export class RawEvents {
  private readonly recording: Recording;
  private readonly times: Float64Array;
  private readonly order: number[];

  constructor(recording: Recording) {
    this.recording = recording;
    this.times = new Float64Array(recording.events.buffer);
    // The sort is stable, so events of one thread in one tick of the clock stay in order.
    this.order = Array.from(recording.writers, (_, index) => index).sort((a, b) => this.timeOf(a) - this.timeOf(b));
  }

  private timeOf(index: number): number {
    return this.times[(index * EventField.Size + EventField.Time) >> 1];
  }

  /** How many are older than the start, because other threads' events of that time were dropped. */
  countOutdated(): number {
    const first = this.order.findIndex((index) => this.timeOf(index) >= this.recording.start);
    return first < 0 ? this.order.length : first;
  }

  *[Symbol.iterator](): Generator<RawEvent> {
    const { events, writers, end } = this.recording;
    for (const index of this.order) {
      const time = this.timeOf(index);
      if (time > end) return;
      const at = index * EventField.Size + EventField.Operands;
      yield {
        kind: events[index * EventField.Size + EventField.Kind],
        time,
        thread: writers[index],
        operands: [events[at], events[at + 1], events[at + 2], events[at + 3], events[at + 4]],
      };
    }
  }
}
