/** A trace file: Trace Event JSON with one event on each line. Times are microseconds from the start of the trace. */

export const FIRST_LINE = '{"traceEvents":[';
export const LAST_LINE = '],"displayTimeUnit":"ms"}';

/**
 * The two "processes". A thread's track is its number, and the tracks of Ps follow their pid. Perfetto takes these
 * for a kernel's ids, so no two may be equal, and none 0.
 */
export const enum Tracks {
  Processors = 2000,
  Threads = 3000,
}

/** Besides the names of operations, what a goroutine can go on to when it leaves its thread. */
export const ENDED = "ended";
export const HELD = "held";
export const STILL_RUNNING = "running";
/** It has been created, and not queued yet. */
export const UNSTARTED = "waiting to start";
/** After these it is runnable at once. */
export const STEPS_ASIDE: ReadonlySet<string> = new Set(["preempted", "gosched", HELD]);

export const BLOCKING_CALL = "blocking call";
export const OPAQUE_CODE = "opaque code";
export const PROCS_COUNTER = "Ps";

export interface Summary {
  program: string;
  duration: number;
  events: number;
  droppedEvents: number;
  /** At the end. */
  procs: number;
}

export interface Introduction {
  g: number;
  name: string;
  /** Where its function is declared. */
  source?: string;
  startedAt?: string;
  /** Absent if it is runnable. */
  waitsFor?: string;
  pinnedTo?: number;
  by?: Actor;
}

/** A goroutine's number, or a thread's name. */
export type Actor = number | string;

export interface RunArguments {
  g: number;
  next: string;
  /** The address of the channel or lock that it then waits on. */
  on?: number;
  /** Whether only this thread can resume it. */
  pinned?: true;
  /** Whether it had to start on a spare thread. */
  onSpare?: true;
}

interface Shape<Phase, Category, Arguments> {
  ph: Phase;
  cat: Category;
  name: string;
  pid: Tracks;
  tid: number;
  ts: number;
  args: Arguments;
}
type Slice<Category, Arguments> = Shape<"X", Category, Arguments> & { dur: number };

export type TraceEvent =
  | Shape<"i", "summary", Summary>
  /** Named "spawn", or "found" if it is older than the trace. Either comes before any other mention of it. */
  | Shape<"i", "goroutine", Introduction>
  | Shape<"i", "wake", { g: number; by: Actor; cancelled?: true }>
  /** At the end, for a goroutine that still waits for a Mutex. */
  | Shape<"i", "lock", { g: number; holder: number }>
  | Shape<"i", "scheduler", Record<string, string | number>>
  | Slice<"thread", RunArguments>
  | Slice<"processor", { g: number; thread: number }>
  /** Inside a goroutine's slice, or in a callback between two. */
  | Slice<"stuck", { in?: string }>
  | Shape<"C", "gauge", { value: number }>
  | Shape<"M", "__metadata", { name: string }>;
