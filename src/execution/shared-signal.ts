/**
 * AbortSignals as handles. A signal's record is a latch that closes with the reason. Its own thread keeps the original,
 * and any other makes a mirror: a real AbortSignal that follows the record. A mirror lives until the record closes,
 * which it also does, with no reason, when the original is collected.
 */
import { entangle } from "../linker/contact.ts";
import { thisThread, words } from "../memory/arena.ts";
import { add } from "../memory/atomics.ts";
import { Channel, G, HandleKind, Kind, Root } from "../memory/layout.ts";
import { addListener, removeListener } from "../scheduler/listeners.ts";
import { encode } from "../values/encode.ts";
import { defineHandleType, release, retain, track } from "../values/handles.ts";
import { onAbort } from "./abort.ts";
import { Background, ownSignals } from "./cancellation.ts";
import { abortError, decodeReason, freeRecord, newRecord } from "./records.ts";
import { askForLoopTurn } from "./running.ts";
import { unpark } from "./unpark.ts";
import { closeLatch, destroyWaitable, isClosed, newWaitable, parkOnLatch } from "./waitable.ts";

const records = new WeakMap<AbortSignal, number>();

export function hasAborted(record: number): boolean {
  return isClosed(record) && words[record + Channel.Failure] !== 0;
}

/** A reason that cannot cross must not keep the signal from aborting. */
function abortRecord(record: number, reason: unknown): void {
  let payload: number;
  try {
    payload = encode(reason, "the reason");
  } catch {
    payload = encode(abortError(), "the reason");
  }
  closeLatch(record, payload);
}

/** Passes an original's abort on. As a listener, it keeps the thread, and so the signal's timer, from retiring. */
class Origin extends Background {
  private readonly record: number;
  private readonly listener: number = addListener(this);
  /** Whether it can end a wait that would otherwise be a deadlock. */
  private readonly weight: number;
  private isOver = false;

  constructor(record: number, isOutside: boolean) {
    super();
    this.record = record;
    this.weight = isOutside ? 1 : 0;
    retain(record);
    add(Root.LiveSignals, this.weight);
  }

  abort(reason: unknown): void {
    if (!this.isOver) abortRecord(this.record, reason);
    this.giveUp();
  }

  wake(): void {}

  giveUp(): void {
    if (this.isOver) return;
    this.isOver = true;
    closeLatch(this.record);
    release(this.record);
    removeListener(this.listener);
    add(Root.LiveSignals, -this.weight);
  }
}

const collected = new FinalizationRegistry<Origin>((origin) => origin.giveUp());

export function recordOfSignal(signal: AbortSignal): number {
  let record = records.get(signal);
  if (record !== undefined) return record;
  record = newWaitable(HandleKind.Signal);
  records.set(track(record, signal), record);
  if (signal.aborted) {
    abortRecord(record, signal.reason);
  } else {
    const origin = new Origin(record, !ownSignals.has(signal));
    onAbort(signal, (reason) => origin.abort(reason));
    collected.register(signal, origin);
  }
  return record;
}

const FOLLOWER = Symbol("gosched.follower");

/** Its event has to wait for the event loop. Its state does not, so a loop that only computes can poll it. */
class Mirror extends AbortSignal {
  declare [FOLLOWER]: Follower;

  override addEventListener(...args: Parameters<AbortSignal["addEventListener"]>): void {
    entangle();
    super.addEventListener(...args);
  }

  override throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }

  static {
    Object.defineProperties(Mirror.prototype, {
      constructor: { value: AbortSignal },
      aborted: {
        get(this: Mirror): boolean {
          return hasAborted(this[FOLLOWER].record);
        },
      },
      reason: {
        get(this: Mirror): unknown {
          return this[FOLLOWER].reason();
        },
      },
    });
  }
}

class Follower extends Background {
  readonly record: number;
  readonly controller = new AbortController();
  private readonly g: number = newRecord(Kind.Started);
  private decoded: { reason: unknown } | undefined;

  constructor(record: number) {
    super();
    this.record = record;
    const { signal } = this.controller;
    Object.defineProperty(signal, FOLLOWER, { value: this });
    records.set(Object.setPrototypeOf(signal, Mirror.prototype), record);
    words[this.g + G.Home] = thisThread;
    words[this.g + G.Listener] = addListener(this);
    words[this.g + G.Operation] = 0;
    if (!parkOnLatch(this.g, record)) this.wake();
  }

  reason(): unknown {
    if (hasAborted(this.record)) this.decoded ??= { reason: decodeReason(words[this.record + Channel.Failure]) };
    return this.decoded?.reason;
  }

  /** The user's listeners must not run inside the scheduler, or in the middle of another goroutine. */
  wake(): void {
    this.close();
    if (!hasAborted(this.record)) return;
    queueMicrotask(() => this.controller.abort(this.reason()));
    askForLoopTurn();
  }

  giveUp(): void {
    if (unpark(this.g)) this.close();
  }

  private close(): void {
    removeListener(words[this.g + G.Listener]);
    freeRecord(this.g);
  }
}

function openMirror(record: number): AbortSignal {
  const { signal } = new Follower(record).controller;
  ownSignals.add(signal);
  return signal;
}

/** A signal with no original, which any thread can abort with `abortShared`. One of them must, in the end. */
export function newSharedSignal(): AbortSignal {
  const record = newWaitable(HandleKind.Signal);
  return track(record, openMirror(record));
}

/** Only the first call counts. */
export function abortShared(signal: AbortSignal, reason: unknown): void {
  if (!signal.aborted) abortRecord(recordOfSignal(signal), reason);
}

defineHandleType(HandleKind.Signal, {
  open: openMirror,
  destroy: destroyWaitable,
  addressOf: (value) => (value instanceof AbortSignal ? recordOfSignal(value) : undefined),
});
