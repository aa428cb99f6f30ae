/** The runtime as text. Threads start from it, so they need no file, and a bundler can carry it as a string. */

export interface Image {
  /** Evaluates to a `Launcher`. */
  text: string;
  filename: string;
  /** V8's code cache for the text. */
  cachedData?: Uint8Array;
  /** What a thread other than main takes over from its parent. */
  threadData?: object;
  /** For an M that shares the main thread. */
  inline?: true;
}

/** Runs the runtime on the calling thread. The build writes this function around the bundle. */
export type Launcher = (image: Image) => void;

/**
 * A thread's first script. Its data comes as a message, so that it can boot before its job is known. Node gives such a
 * script its CommonJS variables as globals, which no package expects.
 */
export const THREAD_SCRIPT = `{
  const { parentPort, workerData: image } = require("node:worker_threads");
  const launch = new (require("node:vm").Script)(image.text, image).runInThisContext();
  for (const name of ["require", "module", "exports", "__filename", "__dirname"]) delete globalThis[name];
  parentPort.once("message", (threadData) => launch({ ...image, threadData }));
}`;
