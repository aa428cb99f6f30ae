/** Other threads asking main for something. A request has the shape of a G record, so that inboxes can carry it. */
import { allocate, free } from "../memory/allocator.ts";
import { halves, isInline, MAIN_THREAD, onMain, thisThread, words } from "../memory/arena.ts";
import { load, notify, store, wait } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { G, GHalf, Outcome, Thread } from "../memory/layout.ts";
import { addListener, removeListener } from "../scheduler/listeners.ts";
import { ready } from "../scheduler/ready.ts";
import { takeSlot, writeSlot } from "../values/slots.ts";
import { namespaceAt, offerInline } from "./packages.ts";

/** Every thread defines these while the runtime loads, so all come to the same numbers. The same for the listener. */
const handlers: ((record: number) => void)[] = [];

function handle(record: number): void {
  handlers[words[record + G.Case]](record);
}

/** With GOMAXPROCS=0 the M is on main's own thread, where it cannot wait for main, but can call it. */
const HANDLERS = "gosched:handlers";
offerInline(HANDLERS, { handle });

/** Mail can be delivered in the middle of a `go` or an assignment, where no other code of the program may run. */
const mainListener = addListener({ wake: (record) => queueMicrotask(() => handle(record)) });
if (!onMain) removeListener(mainListener);

function send(record: number, thread: number, listener: number): void {
  words[record + G.Home] = thread;
  words[record + G.Listener] = listener;
  ready(record, false);
}

/** @returns What sends a record to `run`, which runs on main. One thread's records arrive in order. */
export function defineMainHandler(run: (record: number) => void): (record: number, blocks?: boolean) => void {
  const handler = handlers.push(run) - 1;
  return (record, blocks) => {
    words[record + G.Case] = handler;
    if (blocks && isInline) (namespaceAt(HANDLERS) as { handle: typeof handle }).handle(record);
    else send(record, MAIN_THREAD, mainListener);
  };
}

/** In place of a listener: the thread is blocked on this word. */
const BLOCKED = -1;

function answer(record: number, outcome: Outcome, value: unknown): void {
  try {
    writeSlot(record + G.Value, value, "what a module threw");
  } catch (refusal) {
    answer(record, Outcome.Threw, refusal);
    return;
  }
  words[record + G.Outcome] = outcome;
  if (words[record + G.ReportTo] !== BLOCKED) {
    send(record, halves[2 * record + GHalf.LastThread], words[record + G.ReportTo]);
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
  private readonly submit: (record: number, blocks: boolean) => void;

  constructor(serve: (question: Question) => Answer | Promise<Answer>) {
    this.submit = defineMainHandler((record) => {
      const succeed = (value: Answer): void => answer(record, Outcome.Value, value);
      const fail = (error: unknown): void => answer(record, Outcome.Threw, error);
      try {
        const result = serve(takeSlot(record + G.Value) as Question);
        if (result instanceof Promise) result.then(succeed, fail);
        else succeed(result);
      } catch (error) {
        fail(error);
      }
    });
  }

  private request(question: Question, listener: number): number {
    const record = allocate(G.Size);
    // Blocks are not zeroed, and `ready` would take what is left here for the state of a goroutine.
    words[record + G.Since] = 0;
    writeSlot(record + G.Value, question, "a request");
    halves[2 * record + GHalf.LastThread] = thisThread;
    words[record + G.ReportTo] = listener;
    this.submit(record, listener === BLOCKED);
    return record;
  }

  async ask(question: Question): Promise<Answer> {
    let listener = 0;
    const record = await new Promise<number>((wake) => {
      listener = addListener({ wake });
      this.request(question, listener);
    });
    removeListener(listener);
    // The event loop may have drained meanwhile, and the asker can fill it again.
    words[self + Thread.LoopBusy] = 1;
    return takeAnswer(record) as Answer;
  }

  /** Blocks this thread until main's event loop has got round to it. */
  askAndWait(question: Question): Answer {
    const record = this.request(question, BLOCKED);
    while (load(record + G.ReportTo) === BLOCKED) wait(record + G.ReportTo, BLOCKED);
    return takeAnswer(record) as Answer;
  }
}
