/** `go.main`: a call that has a task like a goroutine's, but runs on the main thread against the real variables. */
import { badArgument } from "../arguments.ts";
import { GoError } from "../errors.ts";
import { readOnMain } from "../linker/binding.ts";
import { variableBehind } from "../linker/cells.ts";
import { holderOf } from "../linker/packages.ts";
import { defineMainHandler } from "../linker/requests.ts";
import { withoutLinking } from "../linker/source-unit.ts";
import { halves, words } from "../memory/arena.ts";
import { G, GHalf, Kind, Outcome } from "../memory/layout.ts";
import { type AnyFunction, Tag } from "../values/code.ts";
import { clearSlot, takeSlot, writeSlot } from "../values/slots.ts";
import { copyContext, emptyContext, enterContext } from "./context.ts";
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

/** Main has no safepoints, so a call that has started is cancelled when it ends. */
async function run(g: number): Promise<void> {
  let value: unknown;
  let threw = false;
  try {
    value = await emptyContext().runInAsyncScope(call, undefined, g);
  } catch (error) {
    value = error;
    threw = true;
  }
  if (words[g + G.Cancel] !== 0 && !threw) words[g + G.Outcome] = Outcome.Cancelled;
  else writeOutcome(g, value, threw);
  deliver(g, halves[2 * g + GHalf.ReportThread], words[g + G.ReportTo]);
}

/** For a record from `newMainCall` that reports to a listener. */
export const sendToMain: (g: number) => void = defineMainHandler(run);
