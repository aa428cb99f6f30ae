/** A trace file in memory: what was on each track, and what state each goroutine was in when. */
import {
  BLOCKING_CALL,
  ENDED,
  type Introduction,
  STEPS_ASIDE,
  STILL_RUNNING,
  type Summary,
  type TraceEvent,
  Tracks,
} from "../trace/format.ts";
import type { History } from "./common.ts";
import { type Group, State } from "./data.ts";
import { LongestWaits, type Wait } from "./longest.ts";
import { Series } from "./series.ts";

/** Shorter ones are the ordinary cost of switching. */
const SHORTEST_WAIT = 1000;

type EventOf<Category> = Extract<TraceEvent, { cat: Category }>;

export interface Stall {
  isBlocking: boolean;
  callee: string | undefined;
  /** Undefined in a callback. */
  goroutine: number | undefined;
}

export class Track {
  name = "";
  readonly slices: Series = new Series();
  readonly marks: Series = new Series();
  /** On a P's track, the thread of each slice, and since when its goroutine had been runnable. */
  readonly threads: number[] = [];
  readonly runnableSince: number[] = [];
  /** On a thread's track. */
  readonly stalls: Series = new Series();
  readonly stallDetails: Stall[] = [];
  bootedAt: number | undefined;
}

interface Goroutine {
  group: number;
  /** The index of its latest change of state. */
  change: number;
  home: number | undefined;
  holder?: number;
}

function indexIn(indexes: Map<string, number>, key: string): number {
  if (!indexes.has(key)) indexes.set(key, indexes.size);
  return indexes.get(key) as number;
}

export class Model {
  summary!: Summary;
  readonly groups: Group[] = [];
  readonly goroutines: Goroutine[] = [];
  readonly processors: Map<number, Track> = new Map();
  readonly threads: Map<number, Track> = new Map();
  readonly counters: Map<string, Series> = new Map();
  readonly longest: LongestWaits = new LongestWaits();
  /** In the order of State. */
  private readonly stateIndexes = new Map(
    [STILL_RUNNING, "runnable", BLOCKING_CALL, ENDED].map((name, i) => [name, i]),
  );
  private readonly labelIndexes = new Map<string, number>();
  private readonly groupIndexes = new Map<string, number>();
  /** Changes of state. Those of one goroutine are in order. */
  private readonly changes = { goroutines: [] as number[], times: [] as number[], states: [] as number[] };

  get states(): string[] {
    return [...this.stateIndexes.keys()];
  }

  get labels(): string[] {
    return [...this.labelIndexes.keys()];
  }

  private track({ pid, tid }: TraceEvent): Track {
    const tracks = pid === Tracks.Processors ? this.processors : this.threads;
    if (!tracks.has(tid)) tracks.set(tid, new Track());
    return tracks.get(tid) as Track;
  }

  private enter(goroutine: number, state: number, time: number): void {
    const { goroutines, times, states } = this.changes;
    this.goroutines[goroutine].change = goroutines.push(goroutine) - 1;
    times.push(time);
    states.push(state);
  }

  private stateOf(goroutine: number): number {
    return this.changes.states[this.goroutines[goroutine].change];
  }

  /** A sleep is as long as it was meant to be. */
  private endWait(goroutine: number, end: number, how: Partial<Wait>): void {
    const { group, change, home } = this.goroutines[goroutine];
    const [state, start] = [this.changes.states[change], this.changes.times[change]];
    if ((how.isOpen || end - start >= SHORTEST_WAIT) && state !== this.stateIndexes.get("sleep"))
      this.longest.offer(group, { goroutine, state, start, end, home, ...how });
  }

  private introduce({ g, name, source = "", startedAt, waitsFor, pinnedTo }: Introduction, time: number): void {
    const group = indexIn(this.groupIndexes, `${name}\0${source}`);
    this.groups[group] ??= { name, source, sites: [] };
    const { sites } = this.groups[group];
    if (startedAt !== undefined && !sites.includes(startedAt)) sites.push(startedAt);
    this.goroutines[g - 1] = { group, change: 0, home: pinnedTo };
    this.enter(g - 1, waitsFor === undefined ? State.Runnable : indexIn(this.stateIndexes, waitsFor), time);
  }

  private addRun(event: EventOf<"thread">): void {
    const { ts, dur, tid, args } = event;
    const index = args.g - 1;
    const goroutine = this.goroutines[index];
    this.track(event).slices.add(ts, dur, index);
    if (this.stateOf(index) === State.Runnable) {
      this.endWait(index, ts, { thread: tid, isForSpare: args.onSpare });
      this.enter(index, State.Running, ts);
    } else {
      // Nobody woke it: what it stopped for was there already.
      this.changes.states[goroutine.change] = State.Running;
    }
    this.enter(index, STEPS_ASIDE.has(args.next) ? State.Runnable : indexIn(this.stateIndexes, args.next), ts + dur);
    goroutine.home = args.pinned ? tid : undefined;
  }

  /** It comes before the thread's slice. */
  private addTurnOnProcessor(event: EventOf<"processor">): void {
    const { slices, threads, runnableSince } = this.track(event);
    const index = event.args.g - 1;
    slices.add(event.ts, event.dur, index);
    threads.push(event.args.thread);
    const isRunnable = this.stateOf(index) === State.Runnable;
    runnableSince.push(isRunnable ? this.changes.times[this.goroutines[index].change] : event.ts);
  }

  /** It comes straight after the slice that it is in, if any. */
  private addStall(event: EventOf<"stuck">): void {
    const { ts, dur, tid, name, args } = event;
    const { slices, stalls, stallDetails } = this.track(event);
    const last = slices.starts.length - 1;
    const goroutine = ts + dur / 2 < slices.starts[last] + slices.durations[last] ? slices.values[last] : undefined;
    const isBlocking = name === BLOCKING_CALL;
    stalls.add(ts, dur, indexIn(this.labelIndexes, args.in === undefined ? name : `${name}: ${args.in}`));
    stallDetails.push({ isBlocking, callee: args.in, goroutine });
    if (goroutine === undefined || !isBlocking) return;
    const { times, states } = this.changes;
    const { change } = this.goroutines[goroutine];
    const [next, nextAt] = [states[change], times[change]];
    [states[change], times[change]] = [State.InBlockingCall, ts];
    const end = Math.min(ts + dur, nextAt);
    this.endWait(goroutine, end, { thread: tid, callee: args.in, isOpen: next === State.Running && nextAt - end < 1 });
    this.enter(goroutine, State.Running, end);
    this.enter(goroutine, next, nextAt);
  }

  add(event: TraceEvent): void {
    if (this.summary === undefined && event.cat !== "summary") throw new Error("The summary comes first");
    switch (event.cat) {
      case "summary":
        this.summary = event.args;
        break;
      case "__metadata":
        if (event.name === "thread_name") this.track(event).name = event.args.name;
        break;
      case "goroutine":
        this.introduce(event.args, event.ts);
        break;
      case "wake":
        this.endWait(event.args.g - 1, event.ts, { other: event.args.by, wasCancelled: event.args.cancelled });
        this.enter(event.args.g - 1, State.Runnable, event.ts);
        break;
      case "lock":
        this.goroutines[event.args.g - 1].holder = event.args.holder;
        break;
      case "thread":
        this.addRun(event);
        break;
      case "processor":
        this.addTurnOnProcessor(event);
        break;
      case "stuck":
        this.addStall(event);
        break;
      case "gauge":
        if (!this.counters.has(event.name)) this.counters.set(event.name, new Series());
        this.counters.get(event.name)?.add(event.ts, 0, event.args.value);
        break;
      case "scheduler":
        if (event.name === "boot") this.track(event).bootedAt = event.ts;
    }
    if (event.cat === "scheduler" || event.cat === "wake" || (event.cat === "goroutine" && event.name === "spawn"))
      this.track(event).marks.add(event.ts, 0, indexIn(this.labelIndexes, event.name));
  }

  /** For after the last event. @returns The changes of state, sorted by goroutine. */
  finish(): History {
    const offsets = new Uint32Array(this.goroutines.length + 1);
    this.goroutines.forEach(({ holder }, goroutine) => {
      const state = this.stateOf(goroutine);
      if (state !== State.Running && state !== State.Ended)
        this.endWait(goroutine, this.summary.duration, { isOpen: true, other: holder });
    });
    const { goroutines, times, states } = this.changes;
    for (const goroutine of goroutines) offsets[goroutine + 1]++;
    for (let index = 1; index < offsets.length; index++) offsets[index] += offsets[index - 1];
    const history = { offsets, times: new Float64Array(times.length), states: new Uint8Array(times.length) };
    const next = offsets.slice();
    goroutines.forEach((goroutine, change) => {
      history.times[next[goroutine]] = times[change];
      history.states[next[goroutine]++] = states[change];
    });
    return history;
  }

  describe(goroutine: number): string {
    return `${this.groups[this.goroutines[goroutine].group].name} #${goroutine + 1}`;
  }
}
