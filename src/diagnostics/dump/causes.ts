/** Why each goroutine is not getting on, in words. */
import { describeSite } from "../../execution/sites.ts";
import { NO_THREAD, words } from "../../memory/arena.ts";
import { Kind, Root } from "../../memory/layout.ts";
import { State } from "../../scheduler/states.ts";
import { shorten } from "./positions.ts";
import type { Goroutine } from "./snapshot.ts";
import { Condition, type ThreadWatch } from "./threads.ts";
import type { Waiting } from "./waits.ts";
import { nameOfThread, numberOf } from "./wording.ts";

export interface Findings {
  goroutines: Map<number, Goroutine>;
  threads: Map<number, ThreadWatch>;
  idleProcessors: number;
}

const RUNNING_LABELS: Record<Condition, string> = {
  [Condition.Free]: "running",
  [Condition.Blocked]: "blocking call",
  [Condition.Opaque]: "running, opaque",
  [Condition.Held]: "running, holding its thread",
  [Condition.Silent]: "running",
};

const MAX_NAME_LENGTH = 100;

export function idOf({ g, name }: Goroutine): string {
  return name === undefined ? `${numberOf(g)}` : `${numberOf(g)} ${JSON.stringify(name.slice(0, MAX_NAME_LENGTH))}`;
}

export function labelOf({ runsOn, state, kind, operation }: Goroutine, { threads }: Findings): string {
  if (runsOn !== NO_THREAD) return RUNNING_LABELS[threads.get(runsOn)?.condition ?? Condition.Free];
  if (state === State.Runnable) return "runnable";
  return kind === Kind.Started ? operation : "not started";
}

/** Completes "M0 …". */
export function describeThread({ condition, callee }: ThreadWatch): string {
  const call = callee === "" ? "" : ` in ${callee}()`;
  if (condition === Condition.Blocked) return `is blocked${call || " in a call"}`;
  if (condition === Condition.Opaque) return `computes with no safepoints${call}`;
  if (condition === Condition.Held) return `is held by native code or a use of a package${call}`;
  return condition === Condition.Silent ? `did not answer${call}` : "is busy";
}

function describeHome(watch: ThreadWatch, { goroutines }: Findings): string {
  const current = goroutines.get(watch.current);
  const occupant = current === undefined ? "" : `, for goroutine ${idOf(current)}`;
  return `can only run on ${nameOfThread(watch.thread)}, which ${describeThread(watch)}${occupant}`;
}

function describeHolder({ g, site }: NonNullable<Waiting["holder"]>, findings: Findings): string {
  if (g === 0) return "held by main, by a callback or by readers";
  const holder = findings.goroutines.get(g);
  if (holder?.site === site && holder.state !== State.None)
    return `locked by goroutine ${idOf(holder)} [${labelOf(holder, findings)}]`;
  return `locked by a goroutine that has ended${site === 0 ? "" : `, started at ${shorten(describeSite(site))}`}`;
}

function causeOfWait({ waiting, kind }: Goroutine, findings: Findings): string {
  if (kind !== Kind.Started) return "waits for a place under its group's limit";
  if (waiting?.holder === undefined) return waiting?.text ?? "";
  return `${waiting.text}, ${describeHolder(waiting.holder, findings)}`;
}

function causeOfQueueing({ kind, home }: Goroutine, findings: Findings): string {
  const procs = words[Root.Procs];
  if (kind !== Kind.Fresh && kind !== Kind.Started) {
    const habit = kind >= Kind.Blocker ? "blocks" : "computes with no safepoints";
    return `waits for a spare thread, since its function ${habit}`;
  }
  const watch = findings.threads.get(home);
  if (findings.idleProcessors === 0)
    return `waits for a P: ${procs === 1 ? "the only P is" : `all ${procs} Ps are`} busy`;
  return watch?.current ? describeHome(watch, findings) : "a P is idle, so it only waits for a thread to wake or start";
}

export function causesOf(goroutine: Goroutine, findings: Findings): string[] {
  const { runsOn, state, home } = goroutine;
  const watch = findings.threads.get(runsOn || home);
  const isStuck = watch !== undefined && watch.condition !== Condition.Free;
  if (runsOn !== NO_THREAD) return [`on ${nameOfThread(runsOn)}${isStuck ? `, which ${describeThread(watch)}` : ""}`];
  const obstacle = isStuck ? describeHome(watch, findings) : "";
  if (state === State.Runnable) return [obstacle || causeOfQueueing(goroutine, findings)];
  return [causeOfWait(goroutine, findings), obstacle].filter(Boolean);
}
