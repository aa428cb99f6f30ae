/** Saying what could not be copied, and where in the value it sits. */
import { inspect } from "node:util";
import { GoError } from "../errors.ts";
import { Tag } from "./code.ts";
import { privateLayoutFor } from "./private-state.ts";
import { captureLabel } from "./snapshots.ts";

/** Thrown inside the encoder. */
export class Refusal {
  readonly value: unknown;
  /** Completes "it is …". */
  readonly reason: string;
  readonly fix: string;

  constructor(
    value: unknown,
    reason: string,
    fix = "Pass only the plain data that is needed, or create the object inside the goroutine.",
  ) {
    this.fix = fix;
    this.value = value;
    this.reason = reason;
  }
}

/** Names the root of a value, or, given a key, one of its elements. */
export type Subject = string | ((key: string) => string);

export const SENT_VALUE = "the value sent on a channel";

export function keyHolding(parent: object, child: unknown): string | undefined {
  const holds = (key: string): boolean => Object.getOwnPropertyDescriptor(parent, key)?.value === child;
  return Object.getOwnPropertyNames(parent).find(holds) ?? privateLayoutFor(parent)?.nameHolding(parent, child);
}

function step(parent: object, child: unknown): string {
  const key = keyHolding(parent, child);
  if (key === undefined && parent instanceof Map) {
    const entry = [...Map.prototype.entries.call(parent)].find(([, value]) => value === child);
    return entry ? `.get(${inspect(entry[0], { depth: -1, maxStringLength: 40 })})` : " → a Map key";
  }
  if (key === undefined && parent instanceof Set) return " → a Set member";
  if (key === undefined) return child === parent.constructor ? " → class" : " → a part";
  if (Array.isArray(parent) && /^\d+$/.test(key)) return `[${key}]`;
  return /^#?[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
}

/** `chain` runs from the root to the refused value. */
export function describeRefusal(subject: Subject, chain: unknown[], { reason, fix }: Refusal): GoError {
  let start = typeof subject === "string" ? subject : subject(keyHolding(chain[0] as object, chain[1]) ?? "");
  let path = "";
  let isCapture = false;
  for (let i = typeof subject === "string" ? 1 : 2; i < chain.length; i++) {
    const parent = chain[i - 1] as object;
    const code = typeof parent === "function" ? Tag.codeOf(parent) : undefined;
    const captured = code ? Tag.capturesOf(parent).indexOf(chain[i]) : -1;
    if (code && captured >= 0) {
      start = captureLabel(code, captured);
      path = "";
      isCapture = true;
    } else {
      path += step(parent, chain[i]);
    }
  }
  return new GoError(
    isCapture ? "ERR_GO_CAPTURE" : "ERR_GO_UNSENDABLE",
    `Cannot copy ${start} to another thread: ${path === "" ? "it" : `its ${path.trim()}`} is ${reason}. ${fix}`,
  );
}
