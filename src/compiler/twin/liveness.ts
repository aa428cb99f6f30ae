/** Finds the locals that each point must save: those that some later step may read before writing them. */
import { localsIn } from "../text.ts";
import { NoTwin, type Step } from "./steps.ts";

/** Sets of locals are bit masks. */
class Liveness {
  private readonly names: string[] = [];
  private readonly bits = new Map<string, bigint>();
  private readonly atLabel = new Map<string, bigint>();
  /** What each loop was last found to need, so that an outer loop's passes do not start it from scratch. */
  private readonly atLoop = new Map<Step, bigint>();
  private inHandler = 0n;
  private budget: number;

  constructor(budget: number) {
    this.budget = budget;
  }

  private setOf(text: string | undefined): bigint {
    let set = 0n;
    for (const name of localsIn(text ?? "")) {
      if (!this.bits.has(name)) this.bits.set(name, 1n << BigInt(this.names.push(name) - 1));
      set |= this.bits.get(name) as bigint;
    }
    return set;
  }

  private namesOf(set: bigint): string[] {
    const digits = set.toString(2);
    return this.names.filter((_, index) => digits[digits.length - 1 - index] === "1");
  }

  /** @returns What is live before `steps`, given what is live after them. Any step may throw. */
  before(steps: Step[], after: bigint): bigint {
    return steps.reduceRight((live, step) => this.beforeStep(step, live) | this.inHandler, after);
  }

  private beforeStep(step: Step, after: bigint): bigint {
    switch (step.kind) {
      case "run":
        return ((after & ~this.setOf(step.target)) | this.setOf(step.text)) & ~this.setOf(step.defines?.join(""));
      case "point": {
        const kept = (after & ~this.setOf(step.target)) | this.inHandler;
        const live = this.namesOf(kept);
        this.budget -= live.length - step.live.length;
        if (this.budget < 0) throw new NoTwin();
        step.live = live;
        return kept | (this.setOf(step.text("", true)) & ~this.setOf(step.target));
      }
      case "if":
        return this.setOf(step.test) | this.before(step.whenTrue, after) | this.before(step.whenFalse, after);
      case "block":
        this.atLabel.set(step.label, after);
        return this.before(step.body, after);
      case "loop":
        for (;;) {
          const assumed = this.atLoop.get(step) ?? 0n;
          const found = this.before(step.body, assumed) | assumed;
          if (found === assumed) return found;
          this.atLoop.set(step, found);
        }
      case "break":
        return this.atLabel.get(step.label) as bigint;
      case "dispatch":
        return step.cases.reduce(
          (live, { test, label }) => live | this.setOf(test) | (this.atLabel.get(label) as bigint),
          this.setOf(step.value),
        );
      case "exit":
        return this.setOf(step.text(true));
      case "try": {
        const outer = this.inHandler;
        this.inHandler |= this.before(step.handler, after) & ~this.setOf(step.error);
        const live = this.before(step.body, after);
        this.inHandler = outer;
        return live;
      }
    }
  }
}

/** `budget` limits the sum over all points, which for `[f(1), f(2), …]` grows with the square of its length. */
export function findLiveLocals(steps: Step[], budget: number): void {
  new Liveness(budget).before(steps, 0n);
}
