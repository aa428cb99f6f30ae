/** Collects steps, and hands out temporaries and labels. */
import { PREFIX } from "../../abi.ts";
import { local } from "../text.ts";
import { NoTwin, type Point, type Step } from "./steps.ts";

/** Each case of a switch adds a level, and V8's parser overflows its stack at about twice this many. */
const MAX_DEPTH = 500;

export class Builder {
  readonly points: Point[] = [];
  private steps: Step[] = [];
  private temporaries = 0;
  private labels = 0;
  private depth = 0;
  private readonly handedOut = new Set<string>();

  add(step: Step): void {
    this.steps.push(step);
  }

  /** @returns The steps that `build` adds. */
  collect(build: () => void): Step[] {
    const outer = this.steps;
    const inner: Step[] = [];
    this.steps = inner;
    if (++this.depth > MAX_DEPTH) throw new NoTwin();
    build();
    this.depth--;
    this.steps = outer;
    return inner;
  }

  /** Temporaries made in `build` are free for reuse afterwards, which keeps stack frames small. */
  withTemporaries(build: () => void): void {
    const inUse = this.temporaries;
    build();
    this.temporaries = inUse;
  }

  temporary(): string {
    const name = local(`${PREFIX}${this.temporaries++}`);
    this.handedOut.add(name);
    return name;
  }

  isTemporary(text: string): boolean {
    return this.handedOut.has(text);
  }

  /** Evaluates `text` now. @returns The temporary that holds its value. */
  keep(text: string): string {
    const target = this.temporary();
    this.assign(target, text);
    return target;
  }

  assign(target: string, text: string): void {
    this.add({ kind: "run", target, text });
  }

  run(text: string): void {
    this.add({ kind: "run", text });
  }

  exit(text: string): void {
    this.add({ kind: "exit", text: () => text });
  }

  branch(test: string, whenTrue: () => void, whenFalse: () => void = () => {}): void {
    this.add({ kind: "if", test, whenTrue: this.collect(whenTrue), whenFalse: this.collect(whenFalse) });
  }

  label(): string {
    return `${PREFIX}label${this.labels++}`;
  }

  block(build: (label: string) => void, label: string = this.label()): void {
    this.add({ kind: "block", label, body: this.collect(() => build(label)) });
  }

  loop(build: () => void): void {
    this.add({ kind: "loop", body: this.collect(build) });
  }

  leave(label: string): void {
    this.add({ kind: "break", label });
  }

  leaveIf(test: string, label: string): void {
    this.branch(test, () => this.leave(label));
  }

  point(position: number, target: string | undefined, isAwait: boolean, text: Point["text"]): Point {
    const point: Point = { kind: "point", id: this.points.length + 1, position, target, isAwait, text, live: [] };
    this.points.push(point);
    this.add(point);
    return point;
  }
}
