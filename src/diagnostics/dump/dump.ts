/** `dump()`: reads shared memory first, and then asks the threads for the rest, since asking disturbs them. */
import { entangle } from "../../linker/contact.ts";
import { NO_THREAD, thisThread, words } from "../../memory/arena.ts";
import { G } from "../../memory/layout.ts";
import { askForCollection } from "../../memory/pressure.ts";
import { refreshClock } from "../../scheduler/clock.ts";
import { idleProcessors } from "../../scheduler/wakeup.ts";
import { setImmediate } from "../../timers.ts";
import { format } from "./format.ts";
import { markLeaks, mayBeLeaked } from "./leaks.ts";
import type { OwnHeap } from "./own-heap.ts";
import { ask, otherThreads, Question } from "./questions.ts";
import { type Goroutine, readMobileFrames, takeSnapshot } from "./snapshot.ts";
import { ThreadWatch } from "./threads.ts";

/** The first breaks up the cohorts in which one live handle holds dead ones. */
const COLLECTIONS = 2;

function merge(goroutines: Map<number, Goroutine>, heaps: OwnHeap[]): void {
  // The question has preempted those that were running, unless their thread is stuck.
  for (const goroutine of goroutines.values()) {
    const { g, runsOn, code } = goroutine;
    if (runsOn !== NO_THREAD && words[g + G.Code] === code) goroutine.frames = readMobileFrames(g);
  }
  for (const later of heaps.flatMap(({ pinned }) => pinned)) {
    const earlier = goroutines.get(later.g);
    if (earlier?.code !== later.code || earlier.site !== later.site) continue;
    const { frames, home, pin } = later;
    Object.assign(earlier, earlier.runsOn === NO_THREAD ? later : { frames, home, pin });
  }
  for (const [g, name] of heaps.flatMap(({ names }) => names)) {
    const goroutine = goroutines.get(g);
    if (goroutine !== undefined) goroutine.name = name;
  }
}

async function report(mayCollect: boolean): Promise<string> {
  refreshClock();
  const threads = new Map(otherThreads().map((thread) => [thread, new ThreadWatch(thread)]));
  const findings = { threads, idleProcessors: idleProcessors(), goroutines: takeSnapshot() };
  const { goroutines } = findings;
  const answers = await ask(Question.Describe, [...threads.keys()], (thread, waitedMs) =>
    (threads.get(thread) as ThreadWatch).isHopeless(waitedMs),
  );
  for (const [thread, watch] of threads) if (!answers.has(thread)) watch.noteNoAnswer();
  merge(
    goroutines,
    [...answers.values()].filter((heap) => heap !== undefined),
  );

  const responsive = [...answers.keys()].filter((thread) => thread !== thisThread);
  const collections = mayCollect && [...goroutines.values()].some(mayBeLeaked) ? COLLECTIONS : 0;
  for (let i = 0; i < collections; i++) {
    askForCollection();
    await ask(Question.Collect, responsive);
  }
  refreshClock();
  if (mayCollect) markLeaks(goroutines.values());
  return format(findings);
}

/** Describes every goroutine: its state, what it waits for or is behind, and its stack. It works while threads are stuck. */
export async function dump(): Promise<string> {
  entangle();
  // A goroutine that calls this is parked by then, and so has a stack to show.
  await new Promise((resolve) => setImmediate(resolve));
  return report(true);
}

/** For main. At a deadlock no goroutine can wake, so there is nothing to learn from a collection. */
export function dumpForHost(isDeadlock: boolean): Promise<string> {
  return report(!isDeadlock);
}
