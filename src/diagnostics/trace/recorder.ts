/** Switches recording on and off, and copies out what was recorded. This is all of tracing that is in the runtime. */
import { GoError } from "../../errors.ts";
import { operationWith } from "../../execution/running.ts";
import { describeSite } from "../../execution/sites.ts";
import { TaskPromise } from "../../execution/task-promise.ts";
import { locate, Unit } from "../../linker/unit.ts";
import { free, goroutineRecords } from "../../memory/allocator.ts";
import { FIRST_MACHINE, floats, MAIN_THREAD, onMain, words } from "../../memory/arena.ts";
import { compareAndSet, store, wait } from "../../memory/atomics.ts";
import { Channel, Counted, G, HandleKind, processorAt, Root, Thread, threadRecord, Wait } from "../../memory/layout.ts";
import { lock, unlock } from "../../memory/lock.ts";
import { locking } from "../../primitives/sync/mutex.ts";
import { holderOfLock } from "../../primitives/sync/mutex-record.ts";
import { coarseSince, now } from "../../scheduler/clock.ts";
import { EventField } from "../../scheduler/event-format.ts";
import {
  Chunk,
  dequeueChunk,
  EVENTS_PER_CHUNK,
  enqueueChunk,
  isTracing,
  lastOperationOf,
  placesOf,
  TraceState,
} from "../../scheduler/events.ts";
import { allListeners } from "../../scheduler/listeners.ts";
import { machinesEnd } from "../../scheduler/machines.ts";
import { ownerOf } from "../../scheduler/ring.ts";
import { howStuck, Stuck } from "../../scheduler/stalls.ts";
import { State, stateOfGoroutine } from "../../scheduler/states.ts";
import { BLOCKING_CALL, OPAQUE_CODE } from "./format.ts";
import type { Recording, Survivor, ThreadAtEnd } from "./recording.ts";

/** A thread that has died in the middle of an event never finishes it. */
const WRITER_PATIENCE_MS = 1000;

/** What a goroutine gets for `trace`. */
export function refuseTrace(): never {
  throw new GoError("ERR_GO_UNSUPPORTED", "Only the main thread can start a trace. Call trace() there.");
}

/** @returns What stops it. */
export function startRecording(maxEvents: number): () => Recording {
  if (!onMain) refuseTrace();
  if (isTracing()) throw new GoError("ERR_GO_ARGUMENT", "A trace is already on. Call its stop() first.");
  floats[Root.TraceDropped >> 1] = 0;
  floats[Root.TraceLostUntil >> 1] = now();
  store(Root.TraceRoom, Math.ceil(maxEvents / EVENTS_PER_CHUNK));
  const namesAtStart = namesFromMain();
  return () => stopRecording(namesAtStart);
}

function namesFromMain(): Map<number, string> {
  const names = new Map<number, string>();
  for (const task of allListeners()) {
    const name = task instanceof TaskPromise ? TaskPromise.nameOf(task) : undefined;
    if (name !== undefined) names.set(TaskPromise.goroutineOf(task as TaskPromise), name);
  }
  return names;
}

/** An RWMutex does not know its readers. */
function holderOfAwaitedMutex(g: number): Survivor["holder"] {
  const record = words[Wait.List - words[g + G.Link]] - Channel.Receivers;
  return words[record + Counted.Kind] === HandleKind.Mutex ? holderOfLock(record) : undefined;
}

function findSurvivors(): Survivor[] {
  const survivors: Survivor[] = [];
  for (const g of goroutineRecords()) {
    const state = stateOfGoroutine(g);
    if (state === State.None) continue;
    const operation = state === State.Waiting ? lastOperationOf(g) : undefined;
    const holder = operation === locking.id ? holderOfAwaitedMutex(g) : undefined;
    survivors.push({ g, unit: words[g + G.Code], places: placesOf(g), operation, holder });
  }
  return survivors;
}

function describeThreads(): ThreadAtEnd[] {
  const processors = Array.from({ length: words[Root.MostProcs] }, (_, index) => processorAt(index));
  return Array.from({ length: machinesEnd() - FIRST_MACHINE }, (_, index) => {
    const thread = FIRST_MACHINE + index;
    const record = threadRecord(thread);
    return {
      thread,
      g: words[record + Thread.Current],
      p: processors.find((p) => ownerOf(p) === thread) ?? 0,
      stuck: howStuck(thread),
      stuckMs: coarseSince(words[record + Thread.StuckSince]),
      callee: words[record + Thread.Callee],
    };
  });
}

/** Recording is off, so once its chunk is gone the thread opens no other. */
function collectChunkOf(record: number, deadline: number): void {
  while (!compareAndSet(record + Thread.TraceState, TraceState.Idle, TraceState.Taken)) {
    if (now() > deadline) return;
    wait(Root.Still, 0, 0.05);
  }
  lock(Root.TraceLock);
  if (words[record + Thread.TraceChunk] !== 0) enqueueChunk(words[record + Thread.TraceChunk]);
  unlock(Root.TraceLock);
  words[record + Thread.TraceChunk] = 0;
  store(record + Thread.TraceState, TraceState.Idle);
}

function takeEvents(): Pick<Recording, "events" | "writers"> {
  const deadline = now() + WRITER_PATIENCE_MS;
  for (let thread = MAIN_THREAD; thread < machinesEnd(); thread++) collectChunkOf(threadRecord(thread), deadline);
  const chunks: number[] = [];
  lock(Root.TraceLock);
  for (let chunk = dequeueChunk(); chunk !== 0; chunk = dequeueChunk()) chunks.push(chunk);
  unlock(Root.TraceLock);

  const events = new Int32Array(chunks.length * Chunk.Size);
  const writers = new Uint16Array(events.length / EventField.Size);
  let count = 0;
  for (const chunk of chunks) {
    const written = words.subarray(chunk + EventField.Size, chunk + words[chunk + Chunk.Used]);
    const end = count + written.length / EventField.Size;
    events.set(written, count * EventField.Size);
    writers.fill((words[chunk + Chunk.Writer] - threadRecord(0)) / Thread.Size, count, end);
    count = end;
    free(chunk, Chunk.Size);
  }
  return { events, writers: writers.subarray(0, count) };
}

function describeUnit(id: number): { name: string; source: string } {
  const { info, url } = Unit.at(id);
  return { name: info.name, source: locate(url, info.line) };
}

function stopRecording(namesAtStart: Map<number, string>): Recording {
  // While recording is still on: whatever changes under this look then has events, which take precedence.
  const survivors = findSurvivors();
  const threads = describeThreads();
  const end = now();
  store(Root.TraceRoom, 0);
  return {
    ...takeEvents(),
    start: Math.min(floats[Root.TraceLostUntil >> 1], end),
    end,
    dropped: floats[Root.TraceDropped >> 1],
    survivors,
    threads,
    namesAtStart,
    namesAtEnd: namesFromMain(),
    mainThread: MAIN_THREAD,
    procs: words[Root.Procs],
    mostProcs: words[Root.MostProcs],
    describeUnit,
    describeSite,
    describeThread: (thread) =>
      thread === MAIN_THREAD ? "main" : thread < FIRST_MACHINE ? "monitor" : `M${thread - FIRST_MACHINE}`,
    describeStuck: (stuck) => (stuck === Stuck.No ? "" : stuck === Stuck.Blocked ? BLOCKING_CALL : OPAQUE_CODE),
    describeOperation: (id) => operationWith(id)?.name ?? "waiting",
  };
}
