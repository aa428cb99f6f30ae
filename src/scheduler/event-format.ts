/** The events of a trace as they lie in memory. The code that reads them is built apart from the runtime. */

/**
 * Each comment lists the event's operands. `g` and `p` are addresses; a G's is used again after its End. The first five
 * events begin with g, its unit, and `home << 16 | site`.
 */
export const enum Event {
  /** It waits until its first Ready. */
  Spawn,
  /** The id of the operation that it waited on or NOT_STARTED, and a Wake. */
  Ready,
  /** p or 0, and the Kind of the detour that it is on or 0. */
  Run,
  /** The id of its operation, and the record that it waits on or 0. */
  Stop,
  End,
  /** g, and the next NAME_UNITS UTF-16 units of its name, padded with 0. */
  Name,
  /** The victim's p, how many. */
  Steal,
  /** p. Half of its ring goes to the global queue. */
  Overflow,
  /** p, g. It is taken from the global queue on the 61st tick. */
  GlobalTick,
  /** p. */
  Preempt,
  /** p, the thread that had it. The monitor has taken it away. */
  Retake,
  /** p, the thread that it goes to. */
  Grant,
  /** p. This thread has it now. */
  Acquire,
  /** p. */
  Release,
  /** The running goroutine waits in place, until the next Acquire. */
  Hold,
  /** This thread has started. */
  Boot,
  /** A thread, how it is Stuck now, for how many ms so far, and the text that names its callee or 0. */
  Stuck,
  /** The address of a p, of a shared queue or of `Root.Procs`, and its length or value. */
  Gauge,
}

export const enum EventField {
  /** f64 milliseconds. */
  Time = 0,
  Kind = 2,
  Operands = 3,
  Size = 8,
}

export const enum Wake {
  /** Main, a timer or a callback. */
  ByThread,
  /** The one that this thread is running, or has only just stopped or ended. */
  ByGoroutine,
  Cancelled,
}

export const NOT_STARTED = -1;
export const NAME_UNITS = 8;
