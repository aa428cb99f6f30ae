/** Turns what one thread did into slices: on its own track, and on the track of whichever P it had. */
import { HELD, type RunArguments, type TraceEvent, Tracks } from "./format.ts";
import type { Goroutine } from "./goroutines.ts";
import { type Output, processorTrack } from "./output.ts";

export class Machine {
  readonly thread: number;
  p = 0;
  /** The goroutine that it is running, or ran last. */
  goroutine: Goroutine | undefined;
  isRunning = false;
  private isHeld = false;
  private isOnSpare = false;
  /** When it last began or ceased to run a goroutine. */
  private changedAt = Number.NEGATIVE_INFINITY;
  private hasProcessorSince = 0;
  private stall: { name: string; since: number; callee: string } | undefined;
  private lastStallEnd = 0;
  /** Viewers nest slices that start together in the order of the file, so these wait for the slice around them. */
  private readonly stalls: TraceEvent[] = [];
  private readonly output: Output;

  constructor(thread: number, output: Output) {
    this.thread = thread;
    this.output = output;
  }

  private span(from: number, to: number): { ts: number; dur: number } {
    return { ts: this.output.timestamp(from), dur: this.output.duration(from, to) };
  }

  private endProcessorSlice(time: number): void {
    const { goroutine, p, thread } = this;
    if (!this.isRunning || goroutine === undefined || p === 0) return;
    const { ts, dur } = this.span(Math.max(this.changedAt, this.hasProcessorSince), time);
    const [pid, tid, args] = [Tracks.Processors, processorTrack(p), { g: goroutine.number, thread }];
    this.output.add({ ph: "X", cat: "processor", name: goroutine.name, pid, tid, ts, dur, args });
  }

  setProcessor(p: number, time: number): void {
    this.endProcessorSlice(time);
    this.p = p;
    this.hasProcessorSince = time;
    if (p !== 0 && this.isHeld) this.run(this.goroutine as Goroutine, false, time);
  }

  run(goroutine: Goroutine, isOnSpare: boolean, time: number): void {
    this.endStall(time);
    this.goroutine = goroutine;
    this.isRunning = true;
    this.isHeld = false;
    this.isOnSpare = isOnSpare;
    this.changedAt = time;
  }

  stop(time: number, next: string, on = 0, isPinned = false): void {
    const { goroutine, output } = this;
    this.endStall(time);
    if (!this.isRunning || goroutine === undefined) return;
    this.endProcessorSlice(time);
    const args: RunArguments = {
      g: goroutine.number,
      next,
      on: on || undefined,
      pinned: isPinned || undefined,
      onSpare: this.isOnSpare || undefined,
    };
    const { ts, dur } = this.span(this.changedAt, time);
    output.add({ ph: "X", cat: "thread", name: goroutine.name, pid: Tracks.Threads, tid: this.thread, ts, dur, args });
    for (const stall of this.stalls.splice(0)) output.add(stall);
    this.isRunning = false;
    this.isHeld = next === HELD;
    this.changedAt = time;
  }

  /** The monitor speaks of the past, so its news may be of a goroutine that has only just left. */
  setStuck(name: string, since: number, callee: string, time: number): void {
    if (name === this.stall?.name) return;
    this.endStall(time);
    if (name === "" || this.changedAt > (since + time) / 2) return;
    this.stall = { name, since: Math.max(since, this.changedAt, this.lastStallEnd), callee };
  }

  private endStall(time: number): void {
    if (this.stall === undefined) return;
    const { name, since, callee } = this.stall;
    const [pid, tid, args] = [Tracks.Threads, this.thread, { in: callee || undefined }];
    const event: TraceEvent = { ph: "X", cat: "stuck", name, pid, tid, ...this.span(since, time), args };
    if (this.isRunning) this.stalls.push(event);
    else this.output.add(event);
    this.stall = undefined;
    this.lastStallEnd = time;
  }
}
