/** Thread numbers are below this. */
export const THREADS = 6;
export const ARENA_WORDS = 2 ** 15;
/** A run with more accesses than this is taken to have no end. */
export const MOST_STEPS = 50_000;
/** A timeout this long ends only when no thread can run. A shorter one may also end at any moment, as a preemption. */
export const PATIENT_MS = 1000;

/** Words that the layout leaves unused. For each thread, the address that its `waitAsync` waits on, or 0. */
export const SUBSCRIPTIONS = 960;
/** Milliseconds that a scenario has let pass. */
export const TIME = 976;
/** The first of a few for scenarios to use. */
export const SCRATCH = 992;
