/**
 * Asking every thread for something, without depending on any. A question is a G record, so that inboxes can carry it.
 * The thread claims it to answer, or the asker to give up; the other then frees it. Answering runs no user code.
 */
import { dropRecentStacks } from "../../execution/frames.ts";
import { freeRecord, newRecord } from "../../execution/records.ts";
import { collectIfAsked } from "../../host/collection.ts";
import { MAIN_THREAD, MONITOR_THREAD, thisThread, words } from "../../memory/arena.ts";
import { compareAndSet, load, store } from "../../memory/atomics.ts";
import { G, Kind } from "../../memory/layout.ts";
import { now } from "../../scheduler/clock.ts";
import { DUMP_LISTENER, setListener } from "../../scheduler/listeners.ts";
import { machinesEnd, stateOf } from "../../scheduler/machines.ts";
import { post, ThreadState } from "../../scheduler/threads.ts";
import { setTimeout } from "../../timers.ts";
import { decode } from "../../values/decode.ts";
import { encode } from "../../values/encode.ts";
import { freePayload } from "../../values/wire.ts";
import { type OwnHeap, readOwnHeap } from "./own-heap.ts";

export const enum Question {
  Describe,
  Collect,
}

/** In `G.Claim`, in place of a payload. */
const UNANSWERED = 0;
const ABANDONED = -1;
const ANSWERING = -2;
const NOTHING_TO_SAY = 1;

const POLL_MS = 1;
const PATIENCE_MS = 2000;

function respond(question: Question): OwnHeap | undefined {
  if (question === Question.Describe) return readOwnHeap();
  dropRecentStacks();
  collectIfAsked();
  return undefined;
}

function answerTo(question: Question): number {
  try {
    const heap = respond(question);
    return heap === undefined ? NOTHING_TO_SAY : encode(heap, "a dump");
  } catch {
    // Shared memory is full. Throwing would lose the rest of this thread's mail.
    return NOTHING_TO_SAY;
  }
}

setListener(DUMP_LISTENER, {
  wake(record) {
    if (!compareAndSet(record + G.Claim, UNANSWERED, ANSWERING)) freeRecord(record);
    else store(record + G.Claim, answerTo(words[record + G.Case]));
  },
});

function pause(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, POLL_MS));
}

function isAlive(thread: number): boolean {
  return stateOf(thread) >= ThreadState.Awake && stateOf(thread) !== ThreadState.Retired;
}

export function otherThreads(): number[] {
  const threads = Array.from({ length: machinesEnd() - MAIN_THREAD }, (_, index) => MAIN_THREAD + index);
  return threads.filter((thread) => thread !== MONITOR_THREAD && thread !== thisThread && isAlive(thread));
}

function send(question: Question, thread: number): number {
  const record = newRecord(Kind.Started);
  words[record + G.Listener] = DUMP_LISTENER;
  words[record + G.Case] = question;
  words[record + G.Claim] = UNANSWERED;
  post(thread, record);
  return record;
}

/** Asks `threads` and this one. @returns The answers of those that gave one. */
export async function ask(
  question: Question,
  threads: number[],
  isHopeless: (thread: number, waitedMs: number) => boolean = () => false,
): Promise<Map<number, OwnHeap | undefined>> {
  const records = threads.map((thread) => send(question, thread));
  const answers = new Map([[thisThread, respond(question)]]);
  const start = now();
  const isAwaited = (thread: number, index: number): boolean =>
    load(records[index] + G.Claim) === UNANSWERED && isAlive(thread) && !isHopeless(thread, now() - start);
  do await pause();
  while (now() - start < PATIENCE_MS && threads.some(isAwaited));
  for (const [index, record] of records.entries()) {
    if (compareAndSet(record + G.Claim, UNANSWERED, ABANDONED)) continue;
    while (load(record + G.Claim) === ANSWERING) await pause();
    const answer = load(record + G.Claim);
    answers.set(threads[index], answer === NOTHING_TO_SAY ? undefined : (decode(answer) as OwnHeap));
    if (answer !== NOTHING_TO_SAY) freePayload(answer);
    freeRecord(record);
  }
  return answers;
}
