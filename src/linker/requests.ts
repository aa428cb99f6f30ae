/** Other threads asking main for something. A request has the shape of a G record, so that inboxes can carry it. */
import { allocate, free } from "../memory/allocator.ts";
import { MAIN_THREAD, onMain, thisThread, words } from "../memory/arena.ts";
import { load, notify, store, wait } from "../memory/atomics.ts";
import { G, Outcome } from "../memory/layout.ts";
import { addListener, removeListener } from "../scheduler/listeners.ts";
import { ready } from "../scheduler/ready.ts";
import { takeSlot, writeSlot } from "../values/slots.ts";

/** Every thread defines these while the runtime loads, so all come to the same numbers. The same for the listener. */
const handlers: ((record: number) => void)[] = [];

/** Mail can be delivered in the middle of a `go` or an assignment, where no other code of the program may run. */
const mainListener = addListener({ wake: (record) => queueMicrotask(() => handlers[words[record + G.Case]](record)) });
if (!onMain) removeListener(mainListener);

function send(record: number, thread: number, listener: number): void {
  words[record + G.Home] = thread;
  words[record + G.Listener] = listener;
  ready(record, false);
}

/** @returns What sends a record to `handle`, which runs on main. One thread's records arrive in order. */
export function defineMainHandler(handle: (record: number) => void): (record: number) => void {
  const handler = handlers.push(handle) - 1;
  return (record) => {
    words[record + G.Case] = handler;
    send(record, MAIN_THREAD, mainListener);
  };
}

/** In place of a listener: the thread is blocked on this word. */
const BLOCKED = -1;

function answer(record: number, outcome: Outcome, value: unknown): void {
  writeSlot(record + G.Value, value, "an answer from the main thread");
  words[record + G.Outcome] = outcome;
  if (words[record + G.ReportTo] !== BLOCKED) {
    send(record, words[record + G.LastThread], words[record + G.ReportTo]);
    return;
  }
  store(record + G.ReportTo, 0);
  notify(record + G.ReportTo);
}

function takeAnswer(record: number): unknown {
  const threw = words[record + G.Outcome] === Outcome.Threw;
  try {
    const value = takeSlot(record + G.Value);
    if (threw) throw value;
    return value;
  } finally {
    free(record, G.Size);
  }
}

/** A function that other threads call, and main runs. */
export class Service<Question, Answer> {
  private readonly submit: (record: number) => void;

  constructor(serve: (question: Question) => Answer | Promise<Answer>) {
    this.submit = defineMainHandler(async (record) => {
      try {
        answer(record, Outcome.Value, await serve(takeSlot(record + G.Value) as Question));
      } catch (error) {
        answer(record, Outcome.Threw, error instanceof Error ? error : new Error(String(error)));
      }
    });
  }

  private request(question: Question, listener: number): number {
    const record = allocate(G.Size);
    writeSlot(record + G.Value, question, "a request");
    words[record + G.LastThread] = thisThread;
    words[record + G.ReportTo] = listener;
    this.submit(record);
    return record;
  }

  async ask(question: Question): Promise<Answer> {
    let listener = 0;
    const record = await new Promise<number>((wake) => {
      listener = addListener({ wake });
      this.request(question, listener);
    });
    removeListener(listener);
    return takeAnswer(record) as Answer;
  }

  /** Blocks this thread until main's event loop has got round to it. */
  askAndWait(question: Question): Answer {
    const record = this.request(question, BLOCKED);
    while (load(record + G.ReportTo) === BLOCKED) wait(record + G.ReportTo, BLOCKED);
    return takeAnswer(record) as Answer;
  }
}
