/** Collects trace events as text, and knows what the tracks are called. */
import { P, processorAt } from "../../memory/layout.ts";
import { type TraceEvent, Tracks } from "./format.ts";

function indexOf(p: number): number {
  return (p - processorAt(0)) / P.Size;
}

export function processorTrack(p: number): number {
  return Tracks.Processors + 1 + indexOf(p);
}

export function processorName(p: number): string {
  return `P${indexOf(p)}`;
}

export class Output {
  text = "";
  private separator = "";
  private readonly start: number;

  constructor(start: number) {
    this.start = start;
  }

  /** Both ends of a slice are rounded alike, or neighbours could overlap by a nanosecond. */
  private nanoseconds(time: number): number {
    return Math.round(Math.max(time - this.start, 0) * 1e6);
  }

  timestamp(time: number): number {
    return this.nanoseconds(time) / 1e3;
  }

  duration(from: number, to: number): number {
    return (this.nanoseconds(to) - this.nanoseconds(from)) / 1e3;
  }

  add(event: TraceEvent): void {
    this.text += `${this.separator}\n${JSON.stringify(event)}`;
    this.separator = ",";
  }

  nameTrack(kind: "process_name" | "thread_name", pid: Tracks, tid: number, name: string): void {
    this.add({ ph: "M", cat: "__metadata", name: kind, pid, tid, ts: 0, args: { name } });
  }

  markProcessor(name: string, p: number, time: number, args: Record<string, string | number> = {}): void {
    if (p === 0) return;
    const [pid, tid] = [Tracks.Processors, processorTrack(p)];
    this.add({ ph: "i", cat: "scheduler", name, pid, tid, ts: this.timestamp(time), args });
  }

  take(): string {
    const { text } = this;
    this.text = "";
    return text;
  }
}
