import type { ResourceLimits } from "node:worker_threads";

/** What a thread of ours is started with. */
export interface ThreadData {
  goschedArena: SharedArrayBuffer;
  thread: number;
  argv: string[];
  /** Node's flags that decide which file a package name means. */
  conditions: string[];
  resourceLimits: ResourceLimits | undefined;
  /** For an M that shares the main thread: main's own instance of a module. */
  fromMain?(url: string): object | undefined;
}

export const NO_THREAD = 0;
export const MAIN_THREAD = 1;
export const MONITOR_THREAD = 2;
export const FIRST_MACHINE = 3;

const MAX_ARENA_BYTES = 2 ** 32;
const MIN_ARENA_BYTES = 2 ** 28;

/** Untouched pages cost nothing, so ask for the most that the address-space limit allows. */
function reserve(bytes: number): SharedArrayBuffer {
  try {
    return new SharedArrayBuffer(bytes);
  } catch (error) {
    if (bytes <= MIN_ARENA_BYTES) throw error;
    return reserve(bytes / 4);
  }
}

/** The parameter of the launcher, inside which all of the runtime runs. */
declare const IMAGE: { threadData?: ThreadData; inline?: true };

/** Whether this instance of the runtime is an M that shares the main thread. */
export const isInline: boolean = IMAGE.inline !== undefined;
/** Undefined on main. */
export const threadData: ThreadData | undefined = IMAGE.threadData;

export const thisThread: number = threadData?.thread ?? MAIN_THREAD;
export const onMain: boolean = thisThread === MAIN_THREAD;

/** All shared state. An address is an index into `words`; 0 is the null address. */
export const arena: SharedArrayBuffer = threadData?.goschedArena ?? reserve(MAX_ARENA_BYTES);
export const words: Int32Array = new Int32Array(arena);
export const floats: Float64Array = new Float64Array(arena);
export const halves: Uint16Array = new Uint16Array(arena);
export const bytes: Uint8Array = new Uint8Array(arena);
