/** What main does when its event loop is empty: stay for the Ms, report a deadlock, or let the process end. */
import { GoError } from "../errors.ts";
import { rejectAwaited, unsettled } from "../execution/promises.ts";
import { words } from "../memory/arena.ts";
import { load } from "../memory/atomics.ts";
import { self } from "../memory/counters.ts";
import { Root, Thread } from "../memory/layout.ts";
import { ThreadState } from "../scheduler/threads.ts";
import { setImmediate, setTimeout } from "../timers.ts";
import { keepAlive } from "./keep-alive.ts";
import { programListensForSignals } from "./passive-listeners.ts";

const RESCUE_CHECK_MS = 100;

/** The diagnostics sit above the host, so the runtime hands this down. */
export let dumpGoroutines: (isDeadlock: boolean) => Promise<string>;
/** Taking it wakes the threads and turns the event loop, so the deadlock is confirmed by the next `beforeExit`. */
let dump: string | undefined;

/** Something outside may yet end the wait: an AbortSignal, or a listener for a signal of the process. */
function mayBeRescued(): boolean {
  return load(Root.LiveSignals) > 0 || programListensForSignals();
}

/** A rejection reaches just those who still wait: the loser of a `Promise.race` is swallowed by it. */
async function reportDeadlock(): Promise<void> {
  if (dump === undefined) {
    // Dumping takes memory, and the lack of it must not hide the deadlock.
    dump = await dumpGoroutines(true).catch(String);
  } else {
    const cause =
      "Main is waiting for a goroutine or a channel, but every goroutine is parked and nothing can wake one.";
    const fix = "Look for a channel that is never closed, or a send that nobody receives.";
    rejectAwaited(new GoError("ERR_GO_DEADLOCK", `${cause} ${fix}\n\n${dump}\n`));
    dump = undefined;
  }
  // Only a turn of the loop brings another `beforeExit`.
  setImmediate(() => {});
}

function onBeforeExit(): void {
  const hasStarted = words[Root.Procs] !== 0;
  if (hasStarted && (load(self + Thread.State) !== ThreadState.Asleep || load(Root.Activity) > 0)) keepAlive(true);
  else if (unsettled.awaited === 0) dump = undefined;
  else if (mayBeRescued()) setTimeout(() => {}, RESCUE_CHECK_MS);
  else reportDeadlock();
}

/** Main can wait on a channel before any goroutine exists. */
export function watchForDeadlock(describe: typeof dumpGoroutines): void {
  dumpGoroutines = describe;
  process.on("beforeExit", onBeforeExit);
}
