/**
 * Turns steps into two function bodies. The fast body has no resume logic. The resumer skips to its point, finishes
 * that iteration of each enclosing loop, and carries on in a fast copy of the loop, so hot loops never test for it.
 */
import { FrameField, PREFIX } from "../../abi.ts";
import { RT, UNIT } from "../native-form.ts";
import type { Point, Step } from "./steps.ts";

const POINT = `${PREFIX}point`;
const SUSPEND = `${PREFIX}suspend`;
const FRAME = `${PREFIX}frame`;
const VALUE = `${PREFIX}value`;
const THREW = `${PREFIX}threw`;
const CAUGHT = `${PREFIX}caught`;
export const RESUMER_PARAMETERS: string[] = [FRAME, VALUE, THREW];

function saved(index: number): string {
  return `${PREFIX}saved${index}`;
}

function saveFrame(point: string, locals: string[]): string {
  return `return ${RT}.saveFrame([${["undefined", UNIT, point, ...locals]}]);`;
}

function innerSteps(step: Step): Step[] {
  if (step.kind === "if") return [...step.whenTrue, ...step.whenFalse];
  return "body" in step ? step.body : [];
}

export class Emitter {
  private readonly points: Point[];
  private readonly steps: Step[];
  private readonly lastPoints = new Map<Step, number>();
  private isResumer = false;

  constructor(steps: Step[], points: Point[]) {
    this.steps = steps;
    this.points = points;
  }

  fastBody(): string {
    this.isResumer = false;
    return this.wrap("", this.fast(this.steps));
  }

  resumerBody(): string {
    this.isResumer = true;
    const cases = this.points.map(({ id, live }) => {
      const restores = live.map((name, index) => `${name} = ${FRAME}[${FrameField.Locals + index}];`);
      return `case ${id}: ${restores.join("")} break;\n`;
    });
    return this.wrap(
      `switch (${POINT} = ${FRAME}[${FrameField.Point}]) {\n${cases.join("")}}\n`,
      this.resume(this.steps),
    );
  }

  /** Preemptions share one exit. V8 deoptimises at each branch that it has not seen run, and this way there is one. */
  private wrap(prologue: string, body: string): string {
    const width = this.points.reduce((most, { isAwait, live }) => (isAwait ? most : Math.max(most, live.length)), 0);
    const locals = Array.from({ length: width }, (_, index) => saved(index));
    return `var ${[POINT, ...locals]};\n${prologue}${SUSPEND}: {\n${body}return;\n}\n${saveFrame(POINT, locals)}`;
  }

  private point({ id, live, isAwait, text }: Point): string {
    const copies = live.map((name, index) => `${saved(index)} = ${name};`).join("");
    return `${text(isAwait ? saveFrame(`${id}`, live) : `{ ${copies}${POINT} = ${id}; break ${SUSPEND}; }`, this.isResumer)}\n`;
  }

  private fast(steps: Step[]): string {
    return steps.map((step) => this.step(step, (inner) => this.fast(inner))).join("");
  }

  private step(step: Step, nested: (steps: Step[]) => string): string {
    switch (step.kind) {
      case "run":
        return step.target === undefined ? `(${step.text});\n` : `${step.target} = (${step.text});\n`;
      case "point":
        return this.point(step);
      case "if":
        return `if (${step.test}) {\n${nested(step.whenTrue)}}${step.whenFalse.length > 0 ? ` else {\n${nested(step.whenFalse)}}` : ""}\n`;
      case "block":
        return `${step.label}: {\n${nested(step.body)}}\n`;
      case "loop":
        return `for (;;) {\n${nested(step.body)}}\n`;
      case "break":
        return `break ${step.label};\n`;
      case "dispatch": {
        const cases = step.cases.map(
          ({ test, label }) => `${test === undefined ? "default" : `case (${test})`}: break ${label};\n`,
        );
        return `switch (${step.value}) {\n${cases.join("")}}\n`;
      }
      case "exit":
        return `${step.text(this.isResumer)};\n`;
      case "try":
        return `try {\n${nested(step.body)}} catch (${CAUGHT}) {\n${step.error} = ${CAUGHT};\n${this.fast(step.handler)}}\n`;
    }
  }

  /** The highest point within `steps`, or 0. */
  private lastPoint(steps: Step[]): number {
    let last = 0;
    for (const step of steps) {
      if (!this.lastPoints.has(step))
        this.lastPoints.set(step, step.kind === "point" ? step.id : this.lastPoint(innerSteps(step)));
      last = Math.max(last, this.lastPoints.get(step) as number);
    }
    return last;
  }

  /** Runs `steps` from the start if POINT is 0, and otherwise from that point, which lies within them. */
  private resume(steps: Step[]): string {
    const end = this.lastPoint(steps);
    let text = "";
    let skipped: Step[] = [];
    for (const step of steps) {
      const last = this.lastPoint([step]);
      if (last === 0) {
        skipped.push(step);
        continue;
      }
      if (skipped.length > 0) text += `if (${POINT} === 0) {\n${this.fast(skipped)}}\n`;
      skipped = [];
      text += last === end ? this.resumeStep(step) : `if (${POINT} <= ${last}) {\n${this.resumeStep(step)}}\n`;
    }
    return text + this.fast(skipped);
  }

  private resumeStep(step: Step): string {
    const nested = (inner: Step[]): string => this.resume(inner);
    if (step.kind === "loop") return `if (${POINT} !== 0) {\n${nested(step.body)}}\n${this.fast([step])}`;
    if (step.kind === "if") {
      return this.step(
        { ...step, test: `${POINT} === 0 ? (${step.test}) : ${POINT} <= ${this.lastPoint(step.whenTrue)}` },
        nested,
      );
    }
    if (step.kind !== "point") return this.step(step, nested);
    const result = step.target === undefined ? (step.onResume ?? "") : `${step.target} = ${VALUE};`;
    return `if (${POINT} !== 0) { ${POINT} = 0; if (${THREW}) throw ${VALUE}; ${result} } else { ${this.point(step)} }\n`;
  }
}
