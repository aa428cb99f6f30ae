/** The text of a dump. Goroutines that differ only in what they wait on, and for how long, share one entry. */
import { describeSite } from "../../execution/sites.ts";
import { NO_THREAD, words } from "../../memory/arena.ts";
import { Root } from "../../memory/layout.ts";
import { State } from "../../scheduler/states.ts";
import { printable } from "../printable.ts";
import { causesOf, describeThread, type Findings, idOf, labelOf } from "./causes.ts";
import { describeStack, type Sources, shorten } from "./positions.ts";
import type { Goroutine } from "./snapshot.ts";
import { Condition } from "./threads.ts";
import { counted, duration, listed, nameOfThread } from "./wording.ts";

const MAX_IDS = 4;
const MAX_CAUSES = 4;

/** In the order of the dump. */
const enum Rank {
  Running,
  Runnable,
  Leaked,
  Waiting,
  Promise,
}

function rankOf({ runsOn, state, isLeaked }: Goroutine): Rank {
  if (state === State.None) return Rank.Promise;
  if (runsOn !== NO_THREAD) return Rank.Running;
  return state === State.Runnable ? Rank.Runnable : isLeaked ? Rank.Leaked : Rank.Waiting;
}

function keyOf(goroutine: Goroutine, findings: Findings): string {
  const { home, code, site, frames, pin } = goroutine;
  const place = rankOf(goroutine) === Rank.Promise ? home : `${home !== NO_THREAD} ${code} ${site} ${frames} ${pin}`;
  return `${rankOf(goroutine)} ${labelOf(goroutine, findings)} ${place}`;
}

function groupBy<T>(items: Iterable<T>, keysOf: (item: T) => string[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) if (groups.get(key)?.push(item) === undefined) groups.set(key, [item]);
  }
  return groups;
}

/** `group` has the longest wait first. */
function describeHead(group: Goroutine[], findings: Findings): string {
  const [first] = group;
  const label = labelOf(first, findings);
  if (rankOf(first) === Rank.Promise)
    return `${counted(group.length, "promise")} on ${nameOfThread(first.home)} [${label}]`;
  if (group.length === 1) return `goroutine ${idOf(first)} [${label}, ${duration(first.ms)}]`;
  const times = new Set([duration(group[group.length - 1].ms), duration(first.ms)]);
  return `${group.length} goroutines [${label}, ${[...times].join(" to ")}]: ${listed(group, MAX_IDS, idOf)}`;
}

function describeCauses(group: Goroutine[], findings: Findings): string[] {
  const causes = [...groupBy(group, (goroutine) => causesOf(goroutine, findings))];
  causes.sort((a, b) => b[1].length - a[1].length);
  const lines = causes
    .slice(0, MAX_CAUSES)
    .map(([cause, { length }]) => (length === group.length ? cause : `${length} of them: ${cause}`));
  return causes.length > MAX_CAUSES ? [...lines, `and ${causes.length - MAX_CAUSES} more like these`] : lines;
}

function describePin(group: Goroutine[]): string[] {
  const [{ home, pin }] = group;
  if (home === NO_THREAD) return [];
  const homes = [...new Set(group.map((goroutine) => goroutine.home))].sort((a, b) => a - b);
  const reason = pin === undefined ? ", which has its stack" : ` by ${pin}`;
  return [`pinned to ${listed(homes, MAX_IDS, nameOfThread)}${reason}`];
}

function describeGroup(group: Goroutine[], findings: Findings, sources: Sources): string[] {
  const [first] = group;
  const rank = rankOf(first);
  const body = describeCauses(group, findings);
  if (rank === Rank.Leaked) body.push("LEAKED: nothing can ever wake it, short of a cancellation");
  if (rank === Rank.Running && first.frames.length > 0) body.push("when it was last suspended, it was");
  if (rank !== Rank.Promise) {
    body.push(...describeStack(first, sources));
    if (first.site !== 0) body.push(`started at ${shorten(describeSite(first.site))}`);
    body.push(...describePin(group));
  }
  return ["", describeHead(group, findings), ...body.map((line) => `    ${line}`)];
}

function describeProcess({ goroutines, threads, idleProcessors }: Findings): string[] {
  const counts = [0, 0, 0, 0, 0];
  for (const goroutine of goroutines.values()) counts[rankOf(goroutine)]++;
  const [running, runnable, leaked, waiting, promises] = counts;
  const states = `${running} running, ${runnable} runnable, ${waiting + leaked} waiting`;
  const procs = words[Root.Procs];
  const machines = `${procs - idleProcessors} of ${counted(procs, "P")} busy, ${counted(words[Root.Machines], "thread")}`;
  const unexplained = [...threads.values()].filter(
    ({ condition, current }) => condition !== Condition.Free && !current,
  );
  return [
    `${counted(goroutines.size - promises, "goroutine")}: ${states}${leaked ? ` (${leaked} leaked)` : ""}. ${machines}.`,
    ...unexplained.map((watch) => `${nameOfThread(watch.thread)} ${describeThread(watch)}, outside any goroutine.`),
  ];
}

export function format(findings: Findings): string {
  const longestFirst = [...findings.goroutines.values()].sort((a, b) => rankOf(a) - rankOf(b) || b.ms - a.ms);
  const groups = groupBy(longestFirst, (goroutine) => [keyOf(goroutine, findings)]);
  const sources: Sources = new Map();
  const entries = [...groups.values()].flatMap((group) => describeGroup(group, findings, sources));
  return [...describeProcess(findings), ...entries].map(printable).join("\n");
}
