/**
 * `break`, `continue`, `return` and `finally`. A twin has no JavaScript `finally`, which would also run when it
 * suspends: a jump that crosses one is recorded in locals, and carried out after the cleanup.
 */
import type { Builder } from "./builder.ts";

interface Target {
  kind: "target";
  /** The labels written in the source. */
  names: string[];
  /** Whether a `break` with no label means this one. */
  takesPlainBreak: boolean;
  exit: string;
  next: string | undefined;
}

interface Cleanup {
  kind: "cleanup";
  label: string;
  pending: string;
  value: string;
  /** What to do afterwards, by the number in `pending`. */
  continuations: (() => void)[];
}

type Context = Target | Cleanup | { kind: "catch" };

const THROWING = 1;

export class Jumps {
  private readonly out: Builder;
  private readonly contexts: Context[] = [];

  constructor(out: Builder) {
    this.out = out;
  }

  /** Whether a `return` here has nothing left to run, and nothing to catch its errors. */
  get isInTailPosition(): boolean {
    return this.contexts.every(({ kind }) => kind === "target");
  }

  private within(context: Context, build: () => void): void {
    this.contexts.push(context);
    build();
    this.contexts.pop();
  }

  withTarget(target: Omit<Target, "kind">, build: () => void): void {
    this.within({ kind: "target", ...target }, build);
  }

  withCatch(error: string, build: () => void): void {
    const body = this.out.collect(() => this.within({ kind: "catch" }, build));
    this.out.add({ kind: "try", body, error, handler: [] });
  }

  /** `cleanUp` gets a test for whether an error is on its way out. */
  withCleanup(build: () => void, cleanUp: (isThrowing: string) => void): void {
    const { out } = this;
    const pending = out.keep("0");
    const value = out.keep("undefined");
    const continuations = [(): void => out.exit(`throw ${value}`)];
    out.block((label) => {
      const body = out.collect(() => this.within({ kind: "cleanup", label, pending, value, continuations }, build));
      out.add({ kind: "try", body, error: value, handler: out.collect(() => out.assign(pending, `${THROWING}`)) });
    });
    cleanUp(`${pending} === ${THROWING}`);
    for (const [index, continuation] of continuations.entries())
      out.branch(`${pending} === ${index + 1}`, continuation);
  }

  /** Leaves every context above `depth`, and then calls `arrive`. */
  private unwind(depth: number, value: string | undefined, arrive: (value: string | undefined) => void): void {
    const index = this.contexts.findLastIndex(({ kind }) => kind === "cleanup");
    if (index <= depth) {
      arrive(value);
      return;
    }
    const cleanup = this.contexts[index] as Cleanup;
    if (value !== undefined) this.out.assign(cleanup.value, value);
    const number = cleanup.continuations.push(() => this.unwind(depth, value && cleanup.value, arrive));
    this.out.assign(cleanup.pending, `${number}`);
    this.out.leave(cleanup.label);
  }

  jump(kind: "break" | "continue", name: string | undefined): void {
    const depth = this.contexts.findLastIndex((context) => {
      if (context.kind !== "target") return false;
      if (name !== undefined) return context.names.includes(name);
      return kind === "break" ? context.takesPlainBreak : context.next !== undefined;
    });
    const { exit, next } = this.contexts[depth] as Target;
    this.unwind(depth, undefined, () => this.out.leave(kind === "break" ? exit : (next as string)));
  }

  return(value: string): void {
    this.unwind(-1, value, (result) => this.out.exit(`return (${result})`));
  }
}
