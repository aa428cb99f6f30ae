/** The select cases that are not channels or deadlines: tasks, signals and tickers. */
import { hasAborted, recordOfSignal } from "../execution/shared-signal.ts";
import { recordOfTask, type Task } from "../execution/task.ts";
import { TaskPromise } from "../execution/task-promise.ts";
import { isClosed } from "../execution/waitable.ts";
import { words } from "../memory/arena.ts";
import { Counted, HandleKind } from "../memory/layout.ts";
import { now } from "../scheduler/clock.ts";
import { Handle } from "../values/handles.ts";
import { nextTick, takeTick } from "./ticker-record.ts";

/** A select waits among the receivers of the event's record. Waking there only means that it should look again. */
export interface EventCase {
  readonly record: number;
  /** A hint, without the lock. */
  looksReady(): boolean;
  /** When to look again without being woken. */
  deadline(): number;
  /** Needs the record's lock. @returns Whether the event has happened. */
  claim(): boolean;
  /** After a claim. May throw. */
  value(): unknown;
}

class LatchCase implements EventCase {
  readonly record: number;
  private readonly test: (record: number) => boolean;
  readonly value: () => unknown;

  constructor(record: number, test: (record: number) => boolean, value: () => unknown) {
    this.record = record;
    this.test = test;
    this.value = value;
  }

  looksReady(): boolean {
    return this.claim();
  }

  deadline(): number {
    return Number.POSITIVE_INFINITY;
  }

  claim(): boolean {
    return this.test(this.record);
  }
}

class TickCase implements EventCase {
  readonly record: number;
  private tick: number | undefined;

  constructor(record: number) {
    this.record = record;
  }

  looksReady(): boolean {
    return this.deadline() <= now();
  }

  deadline(): number {
    return nextTick(this.record);
  }

  claim(): boolean {
    this.tick = takeTick(this.record);
    return this.tick !== undefined;
  }

  value(): unknown {
    return this.tick;
  }
}

export function eventOf(source: unknown): EventCase | undefined {
  if (source instanceof AbortSignal) return new LatchCase(recordOfSignal(source), hasAborted, () => source.reason);
  if (source instanceof Handle) {
    return words[source.address + Counted.Kind] === HandleKind.Ticker ? new TickCase(source.address) : undefined;
  }
  const task = recordOfTask(source, false);
  if (task === undefined) return undefined;
  return new LatchCase(task, isClosed, () =>
    source instanceof TaskPromise ? TaskPromise.outcomeOf(source) : (source as Task).take(),
  );
}
