/**
 * A twin's body as structured steps. Expressions stay text, in which locals are marked; every place where the
 * function can suspend is a step of its own.
 */

export interface Point {
  kind: "point";
  /** Counted from 1, in source order. */
  id: number;
  /** The statement, given the code that suspends. The fast body may call itself directly; the resumer cannot. */
  text(suspend: string, isResumer: boolean): string;
  /** In the source. */
  position: number;
  /** The local that receives the result. */
  target: string | undefined;
  /** An `await` suspends all the time. Other points do so only when the goroutine is preempted. */
  isAwait: boolean;
  /** A statement to run when it is resumed. */
  onResume?: string;
  /** What must be saved. Set by `findLiveLocals`. */
  live: string[];
}

export type Step =
  | Point
  /** Runs `text` and then, if there is a `target`, assigns its value to that local. */
  | { kind: "run"; text: string; target?: string; defines?: string[] }
  | { kind: "if"; test: string; whenTrue: Step[]; whenFalse: Step[] }
  | { kind: "block"; label: string; body: Step[] }
  /** Repeats until a break leaves it. */
  | { kind: "loop"; body: Step[] }
  | { kind: "break"; label: string }
  /** A `switch` in which every case breaks to a label. */
  | { kind: "dispatch"; value: string; cases: { test: string | undefined; label: string }[] }
  /** A `return` or a `throw`. */
  | { kind: "exit"; text(isResumer: boolean): string }
  /** The handler has no points: it only records the error, for the steps that follow. */
  | { kind: "try"; body: Step[]; error: string; handler: Step[] };

/** Thrown when a function has something that twins do not cover. It then runs natively. */
export class NoTwin extends Error {}
