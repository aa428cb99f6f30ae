/** `go.main`: a call that has a task like a goroutine's, but runs on the main thread against the real variables. */
import { badArgument } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { readOnMain } from "../linker/binding.ts";
import { variableBehind } from "../linker/cells.ts";
import { holderOf } from "../linker/packages.ts";
import { defineMainHandler } from "../linker/requests.ts";
import { withoutLinking } from "../linker/source-unit.ts";
import { halves, MAIN_THREAD, words } from "../memory/arena.ts";
import { G, GHalf, Kind, Outcome } from "../memory/layout.ts";
import { type AnyFunction, Tag } from "../values/code.ts";
import { clearSlot, takeSlot, writeSlot } from "../values/slots.ts";
import { copyContext, emptyContext, enterContext } from "./context.ts";
import { settleInTurn } from "./loop-turns.ts";
import { deliver, freeRecord, newRecord, writeOutcome } from "./records.ts";

function partOfCall(key: string): string {
  return key === "0" ? "the function passed to go.main()" : `argument ${key} of go.main()`;
}

function checkCallable(fn: unknown): AnyFunction {
  if (typeof fn !== "function")
    throw badArgument("go.main() takes a function", fn, "Write go.main(f, x) or go.main(() => f(x)).");
  const code = Tag.codeOf(fn);
  if (!code?.info.usesThis || code.info.isClass) return fn as AnyFunction;
  throw new GoError(
    "ERR_GO_ARGUMENT",
    `${code.label} uses \`this\`, which go.main(object.method) would lose. Write go.main(() => object.method(…)).`,
  );
}

/** Copies the call. @returns A record that is in no queue yet, for `sendToMain`. */
export function newMainCall(fn: unknown, args: unknown[]): number {
  const call = [variableBehind(checkCallable(fn)) ?? fn, ...args];
  const g = newRecord(Kind.Started);
  try {
    withoutLinking(() => writeSlot(g + G.Value, call, partOfCall));
    words[g + G.Claim] = copyContext();
  } catch (error) {
    freeRecord(g);
    throw error;
  }
  return g;
}

function call(g: number): unknown {
  if (words[g + G.Claim] !== 0) enterContext(words[g + G.Claim]);
  if (words[g + G.Cancel] !== 0) return clearSlot(g + G.Value);
  const [callee, ...args] = takeSlot(g + G.Value) as unknown[];
  const fn = checkCallable(typeof callee === "number" ? readOnMain(callee) : callee);
  return Reflect.apply(fn, Tag.codeOf(fn) ? undefined : holderOf(fn), args);
}

function isFromMain(g: number): boolean {
  return halves[2 * g + GHalf.ReportThread] === MAIN_THREAD;
}

function reply(g: number): void {
  deliver(g, halves[2 * g + GHalf.ReportThread], words[g + G.ReportTo]);
}

/** The call whose function is on the stack. Its record is 0 once the caller has been dismissed. */
let current: { g: number } | undefined;

/** A shutdown waits for calls to end, so the caller of one that shuts down is told at once that it was cancelled. */
export function dismissCaller(): void {
  if (current === undefined || current.g === 0 || isFromMain(current.g)) return;
  words[current.g + G.Outcome] = Outcome.Cancelled;
  reply(current.g);
  current.g = 0;
}

function begin(request: { g: number }): unknown {
  current = request;
  try {
    return emptyContext().runInAsyncScope(call, undefined, request.g);
  } finally {
    current = undefined;
  }
}

/** Main has no safepoints, so a call that has started is cancelled when it ends. */
async function run(g: number): Promise<void> {
  const request = { g };
  let value: unknown;
  let threw = false;
  try {
    value = await begin(request);
  } catch (error) {
    if (request.g === 0) throw error;
    value = error;
    threw = true;
  }
  if (request.g === 0) return;
  if (words[g + G.Cancel] !== 0 && !threw) words[g + G.Outcome] = Outcome.Cancelled;
  else writeOutcome(g, value, threw);
  if (isFromMain(g)) settleInTurn(reply, g, false);
  else reply(g);
}

/** For a record from `newMainCall` that reports to a listener. */
export const sendToMain: (g: number) => void = defineMainHandler(run);
