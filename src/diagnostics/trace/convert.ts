/** Replays a recording, and gives the text of its trace file piece by piece. */
import { processorAt, Root } from "../../memory/layout.ts";
import { Event, Wake } from "../../scheduler/event-format.ts";
import { inferBeginning } from "./beginning.ts";
import { type Actor, ENDED, FIRST_LINE, HELD, LAST_LINE, PROCS_COUNTER, STILL_RUNNING, Tracks } from "./format.ts";
import { Goroutines } from "./goroutines.ts";
import { Machine } from "./machine.ts";
import { Output, processorName, processorTrack } from "./output.ts";
import { type RawEvent, RawEvents } from "./raw-events.ts";
import type { Recording } from "./recording.ts";

const PIECE_LENGTH = 2 ** 18;

const GAUGES = new Map<number, string>([
  [Root.Procs, PROCS_COUNTER],
  [Root.GlobalQueue, "global queue"],
  [Root.ExpiredQueue, "expired queue"],
  [Root.BlockingQueue, "blocking queue"],
  [Root.SlowQueue, "slow queue"],
]);

class Replay {
  readonly output: Output;
  readonly goroutines: Goroutines;
  private readonly recording: Recording;
  private readonly machines = new Map<number, Machine>();
  /** Which thread took each P last. It may have let go since. */
  private readonly takers = new Map<number, Machine>();

  constructor(recording: Recording) {
    this.recording = recording;
    this.output = new Output(recording.start);
    this.goroutines = new Goroutines(recording, this.output);
  }

  private machine(thread: number): Machine {
    let machine = this.machines.get(thread);
    if (machine === undefined) {
      machine = new Machine(thread, this.output);
      this.machines.set(thread, machine);
    }
    return machine;
  }

  private actor({ goroutine, thread }: Machine, isGoroutine: boolean): Actor {
    return isGoroutine && goroutine !== undefined ? goroutine.number : this.recording.describeThread(thread);
  }

  /** A P is free before its Retake is recorded, so the next Acquire can come first. */
  private acquire(machine: Machine, p: number, time: number): void {
    const previous = this.takers.get(p);
    if (previous?.p === p) previous.setProcessor(0, time);
    this.takers.set(p, machine);
    machine.setProcessor(p, time);
  }

  private handOff(machine: Machine, p: number, time: number, reason: string): void {
    if (machine.p === p) machine.setProcessor(0, time);
    this.output.markProcessor("handoff", p, time, { from: this.recording.describeThread(machine.thread), reason });
  }

  begin(events: RawEvents, program: string): void {
    const { recording, output } = this;
    const { start, end, procs } = recording;
    const outdated = events.countOutdated();
    const [kept, droppedEvents] = [recording.writers.length - outdated, recording.dropped + outdated];
    const args = { program, duration: output.timestamp(end), events: kept, droppedEvents, procs };
    const name = `gosched: ${kept} events, ${droppedEvents} dropped`;
    output.add({ ph: "i", cat: "summary", name, pid: Tracks.Threads, tid: recording.mainThread, ts: 0, args });
    output.nameTrack("process_name", Tracks.Processors, Tracks.Processors, "Processors");
    output.nameTrack("process_name", Tracks.Threads, Tracks.Threads, "Threads");
    for (let index = 0; index < recording.mostProcs; index++) {
      const p = processorAt(index);
      output.nameTrack("thread_name", Tracks.Processors, processorTrack(p), processorName(p));
    }
    for (const thread of [recording.mainThread, ...recording.threads.map(({ thread }) => thread)])
      output.nameTrack("thread_name", Tracks.Threads, thread, this.recording.describeThread(thread));

    const { running, processors, names } = inferBeginning(recording, events);
    this.goroutines.earlierNames = names;
    for (const [thread, p] of processors) {
      if (p !== 0 && recording.threads.some((machine) => machine.thread === thread))
        this.acquire(this.machine(thread), p, start);
    }
    for (const [thread, identity] of running) {
      if (identity !== undefined)
        this.machine(thread).run(this.goroutines.find(identity), false, Number.NEGATIVE_INFINITY);
    }
  }

  step({ kind, time, thread, operands }: RawEvent): void {
    const { recording, output, goroutines } = this;
    // The monitor reports only changes, so what it said before the start still holds.
    if (time < recording.start && kind !== Event.Gauge && kind !== Event.Stuck) return;
    const [a, b, c, d, e] = operands;
    const machine = this.machine(thread);
    const identity = { g: a, unit: b, places: c };
    switch (kind) {
      case Event.Spawn:
        goroutines.spawn(a, time, thread, this.actor(machine, machine.isRunning));
        break;
      case Event.Name:
        goroutines.extendName(a, [b, c, d, e]);
        break;
      case Event.Ready:
        goroutines.wake(identity, d, time, thread, this.actor(machine, e === Wake.ByGoroutine), e === Wake.Cancelled);
        break;
      case Event.Run:
        if (d !== 0 && this.takers.get(d)?.p !== d) this.acquire(machine, d, time);
        machine.run(goroutines.find(identity), e !== 0, time);
        break;
      case Event.Stop:
        machine.stop(time, recording.describeOperation(d), e, c >>> 16 !== 0);
        break;
      case Event.End:
        machine.stop(time, ENDED);
        break;
      case Event.Hold:
        machine.stop(time, HELD);
        break;
      case Event.Acquire:
        this.acquire(machine, a, time);
        break;
      case Event.Release:
        if (machine.isRunning) this.handOff(machine, a, time, "its goroutine holds the thread");
        else machine.setProcessor(0, time);
        break;
      case Event.Retake:
        this.handOff(this.machine(b), a, time, "the thread is stuck");
        break;
      case Event.Grant:
        this.handOff(machine, a, time, `it is the turn of ${this.recording.describeThread(b)}`);
        break;
      case Event.Steal:
        output.markProcessor("steal", machine.p, time, { from: processorName(a), goroutines: b });
        break;
      case Event.Overflow:
        output.markProcessor("overflow", a, time);
        break;
      case Event.GlobalTick:
        output.markProcessor("tick-61", a, time);
        break;
      case Event.Preempt:
        output.markProcessor("preemption", a, time);
        break;
      case Event.Boot: {
        const ts = output.timestamp(time);
        output.add({ ph: "i", cat: "scheduler", name: "boot", pid: Tracks.Threads, tid: thread, ts, args: {} });
        break;
      }
      case Event.Stuck:
        this.machine(a).setStuck(recording.describeStuck(b), time - c, recording.describeSite(d), time);
        break;
      case Event.Gauge: {
        const [name, ts] = [GAUGES.get(a) ?? `${processorName(a)} queue`, output.timestamp(time)];
        output.add({
          ph: "C",
          cat: "gauge",
          name,
          pid: Tracks.Processors,
          tid: Tracks.Processors,
          ts,
          args: { value: b },
        });
      }
    }
  }

  end(): void {
    const { threads, end, describeStuck, describeSite } = this.recording;
    for (const { thread, stuck, stuckMs, callee } of threads)
      this.machine(thread).setStuck(describeStuck(stuck), end - stuckMs, describeSite(callee), end);
    for (const machine of this.machines.values()) machine.stop(end, STILL_RUNNING);
  }
}

export function* convert(recording: Recording, program: string): Generator<string> {
  const events = new RawEvents(recording);
  const replay = new Replay(recording);
  const { output, goroutines } = replay;
  yield FIRST_LINE;
  replay.begin(events, program);
  for (const event of events) {
    replay.step(event);
    if (output.text.length >= PIECE_LENGTH) yield output.take();
  }
  for (const survivor of recording.survivors) {
    goroutines.find(survivor, survivor.operation);
    if (output.text.length >= PIECE_LENGTH) yield output.take();
  }
  for (const survivor of recording.survivors) {
    goroutines.noteHolder(survivor);
    if (output.text.length >= PIECE_LENGTH) yield output.take();
  }
  replay.end();
  yield `${output.take()}\n${LAST_LINE}\n`;
}
