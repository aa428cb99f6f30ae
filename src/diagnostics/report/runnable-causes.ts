/** Says why a runnable goroutine did not run, from what occupied its thread or the Ps meanwhile. */
import { PROCS_COUNTER } from "../trace/format.ts";
import { counted, countUpTo } from "./common.ts";
import type { Cause } from "./data.ts";
import type { Wait } from "./longest.ts";
import type { Model, Stall, Track } from "./model.ts";

/** A cause must account for this share of a wait. */
const MOST = 0.5;
/** A gap between slices that is no longer than this, in microseconds, is the switch from one to the next. */
const SWITCH = 50;

const HEARD_AT_HOME = new Set(["await promise", "await task", "group"]);

export const STUCK_THREAD = "A thread stuck in a blocking call";

/** What some tracks were doing during a wait. */
class Occupation {
  busy = 0;
  private stuck = 0;
  private worst: { stall: Stall; thread: Track; time: number } | undefined;
  private readonly byGoroutine = new Map<number, number>();
  private readonly model: Model;
  private readonly wait: Wait;

  constructor(model: Model, wait: Wait) {
    this.model = model;
    this.wait = wait;
  }

  addStalls(thread: Track, from = this.wait.start, to = this.wait.end): this {
    thread.stalls.overlap(from, to, (index, start, end) => {
      this.stuck += end - start;
      if (end - start > (this.worst?.time ?? 0))
        this.worst = { stall: thread.stallDetails[index], thread, time: end - start };
    });
    return this;
  }

  addSlices({ slices, threads, runnableSince }: Track): this {
    let lastEnd = Number.NEGATIVE_INFINITY;
    slices.overlap(this.wait.start, this.wait.end, (index, start, end) => {
      const goroutine = slices.values[index];
      // With work in its queue, a P is not free just because its thread lost its core in a switch.
      const hadWork = threads[index] === threads[index - 1] && runnableSince[index] <= lastEnd;
      const busyFrom = hadWork || start - lastEnd <= SWITCH ? lastEnd : start;
      this.busy += end - busyFrom;
      lastEnd = end;
      this.byGoroutine.set(goroutine, (this.byGoroutine.get(goroutine) ?? 0) + end - start);
      const thread = this.model.threads.get(threads[index]);
      if (thread !== undefined) this.addStalls(thread, busyFrom, end);
    });
    return this;
  }

  /** @returns Nothing unless threads were stuck for `least` in all. */
  blameStall(least: number, consequence: string): Cause | undefined {
    if (this.worst === undefined || this.stuck < least) return undefined;
    const { stall, thread } = this.worst;
    const who = stall.goroutine === undefined ? "A callback" : this.model.describe(stall.goroutine);
    const where = stall.callee === undefined ? "" : ` in ${stall.callee}()`;
    return stall.isBlocking
      ? { headline: STUCK_THREAD, detail: `${who} blocked ${thread.name}${where}, ${consequence}.` }
      : {
          headline: "An opaque hog",
          detail: `${who} computed on ${thread.name}${where} with no safepoint at which to preempt it, ${consequence}.`,
        };
  }

  describeAhead(): string {
    const [[first]] = [...this.byGoroutine].sort(([, a], [, b]) => b - a);
    const others = this.byGoroutine.size - 1;
    return this.model.describe(first) + (others === 0 ? "" : ` and ${counted(others, "other")}`);
  }
}

/** In Ps. Even those that always have work pause for handoffs and for the collector. */
function toleratedIdleness(procs: number): number {
  return 0.3 + 0.1 * procs;
}

function procsAt({ counters, summary }: Model, time: number): number {
  const procs = counters.get(PROCS_COUNTER);
  return procs?.values[Math.max(countUpTo(procs.starts, time) - 1, 0)] ?? summary.procs;
}

/** Promises and tasks report to a goroutine's own thread, so while that is stuck it cannot even become runnable. */
export function explainDeafness(model: Model, wait: Wait): Cause | undefined {
  const home = model.threads.get(wait.home ?? 0);
  if (home === undefined || !HEARD_AT_HOME.has(model.states[wait.state])) return undefined;
  const consequence = "where this goroutine is pinned and awaits a result";
  return new Occupation(model, wait).addStalls(home).blameStall(MOST * (wait.end - wait.start), consequence);
}

function blameHome(model: Model, wait: Wait, home: Track, areAllBusy: boolean): Cause | undefined {
  const least = MOST * (wait.end - wait.start);
  const occupation = new Occupation(model, wait).addSlices(home).addStalls(home);
  const stall = occupation.blameStall(least, "and this goroutine is pinned to that thread");
  if (stall !== undefined || occupation.busy < least || areAllBusy) return stall;
  return {
    headline: "Pinned to a busy thread",
    detail: `A P was free, but only ${home.name} can run it. There it waited behind ${occupation.describeAhead()}.`,
  };
}

/** For when no goroutine on a P was in its way. */
function blameThreads(model: Model, wait: Wait): Cause {
  const { start, end, isForSpare, isOpen } = wait;
  const least = MOST * (end - start);
  const thread = model.threads.get(wait.thread ?? 0);
  const wasBooting = thread?.bootedAt !== undefined && thread.bootedAt - start >= least;
  const suspects = new Occupation(model, wait);
  for (const track of wasBooting || isOpen || thread === undefined ? model.threads.values() : [thread])
    suspects.addStalls(track);
  const stall = suspects.blameStall(least, wasBooting ? "and another thread had to start" : "and no other was free");
  if (stall !== undefined) return stall;
  if (wasBooting) return { headline: "A thread was starting", detail: `It ran once ${thread.name} had started.` };
  if (isForSpare) {
    const detail = "Its function blocks, or computes for long without a break, so it starts on a thread of its own.";
    return { headline: "Waiting for a spare thread", detail };
  }
  const detail = "A P was free. Its thread was waking, loading code, in a callback or the collector, or had no core.";
  return { headline: "No goroutine was in its way", detail };
}

export function explainRunnable(model: Model, wait: Wait): Cause {
  const duration = wait.end - wait.start;
  const procs = procsAt(model, wait.start + duration / 2);
  const processors = new Occupation(model, wait);
  for (const track of model.processors.values()) processors.addSlices(track);
  const areAllBusy = procs - processors.busy / duration <= toleratedIdleness(procs);
  const home = model.threads.get(wait.home ?? 0);
  const atHome = home && blameHome(model, wait, home, areAllBusy);
  if (atHome !== undefined) return atHome;
  if (!areAllBusy) return blameThreads(model, wait);
  return (
    processors.blameStall(MOST * duration, "and no P was free") ?? {
      headline: "All Ps were busy",
      detail: `With ${counted(procs, "P")}, it waited behind ${processors.describeAhead()}.`,
    }
  );
}
