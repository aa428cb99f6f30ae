/** Gives numbers and names to goroutines, which the recording knows only by addresses that are used again. */
import { MAX_SITES } from "../../memory/layout.ts";
import { NOT_STARTED } from "../../scheduler/event-format.ts";
import type { Identity } from "./beginning.ts";
import { type Actor, STEPS_ASIDE, Tracks, UNSTARTED } from "./format.ts";
import type { Output } from "./output.ts";
import type { Recording, Survivor } from "./recording.ts";

/** Nearly every goroutine is queued as it is created, which needs no second event. */
const PROMPT_START_MS = 1;

export interface Goroutine {
  readonly number: number;
  name: string;
  /** Until it is introduced: its name and even its function can change between its Spawn and its first Ready. */
  spawn?: { time: number; thread: number; by: Actor };
}

export class Goroutines {
  /** For those that are older than the trace. */
  earlierNames: Map<number, string> = new Map();
  private readonly byAddress = new Map<number, Goroutine>();
  /** A goroutine can end with a lock held, and its address pass to another. */
  private readonly byAddressAndSite = new Map<number, number>();
  private readonly units = new Map([[0, { name: "(package function)", source: "" }]]);
  private readonly recording: Recording;
  private readonly output: Output;
  private count = 0;

  constructor(recording: Recording, output: Output) {
    this.recording = recording;
    this.output = output;
  }

  private add(g: number, spawn?: Goroutine["spawn"]): Goroutine {
    const goroutine = {
      number: ++this.count,
      name: spawn === undefined ? (this.earlierNames.get(g) ?? "") : "",

      spawn,
    };
    this.byAddress.set(g, goroutine);
    return goroutine;
  }

  private introduce(goroutine: Goroutine, { g, unit, places }: Identity, waitsFor: string | undefined): Goroutine {
    const { recording, output, units } = this;
    const { spawn } = goroutine;
    const { name, source } = units.get(unit) ?? recording.describeUnit(unit);
    units.set(unit, { name, source });
    goroutine.name ||= name || (source === "" ? "(anonymous)" : `(anonymous at ${source})`);
    goroutine.spawn = undefined;
    const site = places & 0xffff;
    this.byAddressAndSite.set(g * MAX_SITES + site, goroutine.number);
    output.add({
      ph: "i",
      cat: "goroutine",
      name: spawn === undefined ? "found" : "spawn",
      pid: Tracks.Threads,
      tid: spawn?.thread ?? recording.mainThread,
      ts: output.timestamp(spawn?.time ?? recording.start),
      args: {
        g: goroutine.number,
        name: goroutine.name,
        source: source || undefined,
        startedAt: recording.describeSite(site) || undefined,
        waitsFor: waitsFor === undefined || STEPS_ASIDE.has(waitsFor) ? undefined : waitsFor,
        pinnedTo: places >>> 16 || undefined,
        by: spawn?.by,
      },
    });
    return goroutine;
  }

  private describe(operation: number): string {
    return operation === NOT_STARTED ? UNSTARTED : this.recording.describeOperation(operation);
  }

  spawn(g: number, time: number, thread: number, by: Actor): void {
    this.add(g, { time, thread, by });
  }

  extendName(g: number, pairs: number[]): void {
    const goroutine = this.byAddress.get(g);
    if (goroutine?.spawn === undefined) return;
    const text = String.fromCharCode(...pairs.flatMap((pair) => [pair & 0xffff, pair >>> 16]));
    goroutine.name += text.replaceAll("\0", "");
  }

  /** If this is its first mention, it has been in `operation` so far, or else runnable. */
  find(identity: Identity, operation?: number): Goroutine {
    const known = this.byAddress.get(identity.g);
    if (known !== undefined && known.spawn === undefined) return known;
    const waitsFor = operation === undefined ? undefined : this.describe(operation);
    return this.introduce(known ?? this.add(identity.g), identity, waitsFor);
  }

  /** For when every survivor has been found. */
  noteHolder(waiter: Survivor): void {
    const holder = waiter.holder && this.byAddressAndSite.get(waiter.holder.g * MAX_SITES + waiter.holder.site);
    if (holder === undefined) return;
    const { mainThread: tid, end } = this.recording;
    const [ts, args] = [this.output.timestamp(end), { g: this.find(waiter).number, holder }];
    this.output.add({ ph: "i", cat: "lock", name: "still locked", pid: Tracks.Threads, tid, ts, args });
  }

  wake(identity: Identity, operation: number, time: number, thread: number, by: Actor, isCancelled: boolean): void {
    const spawn = this.byAddress.get(identity.g)?.spawn;
    const isPrompt = spawn !== undefined && time - spawn.time < PROMPT_START_MS;
    const { number: g } = this.find(identity, isPrompt ? undefined : operation);
    if (isPrompt || STEPS_ASIDE.has(this.describe(operation))) return;
    const [ts, args] = [this.output.timestamp(time), { g, by, cancelled: isCancelled || undefined }];
    this.output.add({ ph: "i", cat: "wake", name: "wake", pid: Tracks.Threads, tid: thread, ts, args });
  }
}
