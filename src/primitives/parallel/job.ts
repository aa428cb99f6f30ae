/**
 * The function of a `parallel`, copied once, and the goroutine that applies it to a batch. A job's wrapper is that
 * goroutine's function.
 */
import { FrameField, Use } from "../../abi.ts";
import { awaitValue, isThenable } from "../../execution/await.ts";
import { callForeign } from "../../execution/foreign.ts";
import { running, SAW_FLAG, SUSPENDED, saveFrame } from "../../execution/running.ts";
import { giveTwin, type Twin, twinOf } from "../../execution/twins.ts";
import { Contact, contact } from "../../linker/contact.ts";
import { holderOf } from "../../linker/packages.ts";
import type { Frame } from "../../linker/unit.ts";
import { free } from "../../memory/allocator.ts";
import { floats, words } from "../../memory/arena.ts";
import { self } from "../../memory/counters.ts";
import { HandleKind, Thread } from "../../memory/layout.ts";
import { coarseNow, coarseSince, now } from "../../scheduler/clock.ts";
import { type AnyFunction, Tag } from "../../values/code.ts";
import { decode } from "../../values/decode.ts";
import { encode } from "../../values/encode.ts";
import { defineHandleType, newRecord, track } from "../../values/handles.ts";
import { takeSlot, writeSlot } from "../../values/slots.ts";
import { freePayload } from "../../values/wire.ts";
import { Field, slotAt } from "./batch.ts";

const PAYLOAD = 2;
const RECORD_SIZE = 4;

/** A batch that has run this long was misjudged. It stops, and the rest is spread anew. */
const OVERDUE_MS = 7;

/** A decoded function. One batch uses it at a time, since a captured regular expression has state. */
interface Copy {
  apply: Twin;
  /** What decoding it did to the goroutine, which holds for each one that uses it. */
  contact: Contact;
}

function decodeCopy(payload: number): Copy {
  const fn = decode(payload) as AnyFunction;
  const holder = Tag.codeOf(fn) === undefined ? holderOf(fn) : undefined;
  const withoutTwin: Twin =
    Tag.codeOf(fn) === undefined
      ? (use, _self, ...args) => callForeign(fn, use, holder, args)
      : (_use, _self, item, index) => fn(item, index);
  return { apply: twinOf(fn) ?? withoutTwin, contact: contact.level };
}

class Work {
  private readonly block: number;
  private readonly copy: Copy;
  private readonly idleCopies: Copy[];
  private readonly startedAt = now();
  private readonly coarseStart = coarseNow();

  constructor(block: number, copy: Copy, idleCopies: Copy[]) {
    this.block = block;
    this.copy = copy;
    this.idleCopies = idleCopies;
  }

  /** @returns False if it has to suspend first. */
  accept(answer: unknown): boolean {
    const result = answer !== SUSPENDED && isThenable(answer) ? awaitValue(answer) : answer;
    if (typeof result === "symbol" && result === SUSPENDED) return false;
    writeSlot(slotAt(this.block, words[this.block + Field.Done]), result, "a result of parallel()");
    words[this.block + Field.Done]++;
    return true;
  }

  suspendInItem(): unknown {
    if (running.operation !== SAW_FLAG) words[this.block + Field.HasWaited] = 1;
    return saveFrame([undefined, workCode, 0, this]);
  }

  /** The coarse clock can stand still while a thread is in a package, where a real reading costs little beside. */
  private isOverdue(): boolean {
    if (words[this.block + Field.HasWaited] !== 0) return true;
    // Ending answers the flag without holding the thread. On a detour the flag is always up.
    if (words[self + Thread.Flag] !== 0 && words[self + Thread.OnDetour] === 0) return true;
    return (contact.level === Contact.None ? coarseSince(this.coarseStart) : now() - this.startedAt) >= OVERDUE_MS;
  }

  run(): unknown {
    const { block } = this;
    const { apply } = this.copy;
    const first = floats[(block + Field.First) >> 1];
    for (let done = words[block + Field.Done]; done < words[block + Field.Count]; done++) {
      if (done > 0 && this.isOverdue()) break;
      // Each item counts as a dispatch would, so that the monitor does not take a batch for one long call.
      words[self + Thread.Progress]++;
      if (!this.accept(apply(Use.Awaited, undefined, takeSlot(slotAt(block, done)), first + done)))
        return this.suspendInItem();
    }
    floats[(block + Field.Milliseconds) >> 1] = now() - this.startedAt;
    this.idleCopies.push(this.copy);
    return undefined;
  }
}

const workCode = {
  id: 0,
  resume(frame: Frame, value: unknown, threw: boolean): unknown {
    if (threw) throw value;
    const work = frame[FrameField.Locals] as Work;
    return work.accept(value) ? work.run() : work.suspendInItem();
  },
};

const records = new WeakMap<object, number>();

function openJob(record: number): AnyFunction {
  const idleCopies: Copy[] = [];
  // Only a goroutine calls it, and so only through its twin.
  const job = (): void => {};
  giveTwin(job, (_use: Use, _self: unknown, block: number): unknown => {
    const copy = idleCopies.pop() ?? decodeCopy(words[record + PAYLOAD]);
    contact.level |= copy.contact;
    return new Work(block, copy, idleCopies).run();
  });
  records.set(job, record);
  return job;
}

/** @returns A function for a goroutine, which takes a sealed batch. */
export function newJob(fn: AnyFunction): AnyFunction {
  const payload = encode(fn, "the function passed to parallel()");
  const record = newRecord(HandleKind.Job, RECORD_SIZE);
  words[record + PAYLOAD] = payload;
  return track(record, openJob(record));
}

defineHandleType(HandleKind.Job, {
  open: openJob,
  addressOf: (value) => records.get(value),
  destroy(record) {
    freePayload(words[record + PAYLOAD]);
    free(record, RECORD_SIZE);
  },
});
